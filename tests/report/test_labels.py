"""Labels, measured where they are drawn."""

from itertools import combinations

import pandas as pd
import plotnine as p9
import pytest
from crowded_plots import NAMES, plots
from matplotlib.text import Text

from r2rmse.report.figures import WIDTH, drawing, ticks
from r2rmse.report.wrapping import wrapped


@pytest.fixture
def drawn(monkeypatch):
    """Paint a plot: the figure's box, and each label that was painted with its box."""
    painted, paint = [], Text.draw

    def watched(text, renderer):
        paint(text, renderer)
        if text.get_visible() and text.get_text().strip():
            painted.append((text.get_text(), text.get_window_extent(renderer)))

    def draw(plot, height=3.8, **theme):
        painted.clear()
        with drawing(plot, (WIDTH, height), theme) as figure:
            figure.canvas.draw()
        return figure.bbox, list(painted)

    monkeypatch.setattr(Text, "draw", watched)
    return draw


def assert_tidy(page, labels):
    boxes = [(label, box.padded(-1)) for label, box in labels]
    assert not [(one, other) for (one, a), (other, b) in combinations(boxes, 2) if a.overlaps(b)]
    assert not [label for label, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))]


@pytest.mark.parametrize("name", ["sentences", "one word"])
@pytest.mark.parametrize("kind", plots())
def test_long_labels_neither_collide_nor_run_off_and_stay_distinct(drawn, name, kind):
    plot, levels = plots(NAMES[name])[kind]
    page, labels = drawn(plot)
    assert_tidy(page, labels)
    worded = {label for label, _ in labels if any(map(str.isalpha, label))}
    assert len(worded) >= levels + 2  # and the two axis titles


def test_a_legend_at_the_side_leaves_room_for_the_panel(drawn):
    assert_tidy(*drawn(plots()["legend"][0], legend_position="right"))


def test_more_labels_than_can_fit_are_thinned(drawn):
    frame = pd.DataFrame({"gene": [f"gene{i:03}" for i in range(120)], "x": range(120)})
    page, labels = drawn(p9.ggplot(frame, p9.aes("x", "gene")) + p9.geom_point())
    assert_tidy(page, labels)
    assert sum(label.startswith("gene") for label, _ in labels) >= 25


def test_short_labels_are_left_alone(drawn):
    frame = pd.DataFrame({"code": ["-1", "1000", "a_b $c$"], "y": [1, 2, 3]})
    _, labels = drawn(p9.ggplot(frame, p9.aes("code", "y")) + p9.geom_point() + p9.labs(y="Two\nlines"))
    assert {*frame.code, "Two\nlines"} <= {label for label, _ in labels}


@pytest.mark.parametrize(
    ("x", "extra", "expected"),
    [
        ([-20_000, 20_000], p9.labs(), {"−20,000", "0", "10,000"}),
        ([0.001, 100_000], p9.scale_x_log10(), {"0.1", "100,000"}),
        ([-20_000, 20_000], p9.coord_flip(), {"−20,000"}),
        ([1990, 2020], p9.labs(), {"1990", "2020"}),
        ([-1, 1], p9.scale_x_continuous(breaks=[-1, 1], labels=["-low", "high"]), {"-low", "high"}),
        ([-2, 2], p9.aes(color="x", x="y"), {"−2", "−1"}),
        (pd.to_datetime(["2020-01-01", "2024-01-01"]), p9.labs(), {"2020-01-01"}),
    ],
)
def test_numbers_have_true_minus_signs_and_thousands_marks(drawn, x, extra, expected):
    frame = pd.DataFrame({"x": x, "y": [1, 2]})
    _, labels = drawn(p9.ggplot(frame, p9.aes("x", "y")) + p9.geom_point() + extra)
    assert expected <= {label for label, _ in labels}


def test_ticks_are_true_to_their_values():
    assert ticks([1.00001, 1.00002]) == ["1.00001", "1.00002"]
    assert ticks([-0.1, 2.8e-17, 0.1]) == ["−0.1", "0", "0.1"]
    assert ticks([1e-12, 1, 2.5e12]) == ["1e−12", "1", "2.5e+12"]
    assert ticks([1 / 3]) == ["0.3333"] and ticks([]) == []


@pytest.mark.parametrize("width", [4, 9, 30])
@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_wrapping_keeps_within_bounds_and_tells_labels_apart(name, width):
    labels = [name.format(each) for each in (1, 2, 12, 21, 1)]
    shown = wrapped(labels, lambda line: len(line) <= width, 2)
    assert len(set(shown)) == 4 and shown[0] == shown[-1]
    assert all(label.count("\n") < 2 and max(map(len, label.split("\n"))) <= width for label in shown)


def test_a_line_never_starts_with_a_vowel_sign():
    (shown,) = wrapped(["किताबें" * 4], lambda line: len(line) <= 3, 20)
    assert shown.replace("\n", "") == "किताबें" * 4 and {line[0] for line in shown.split("\n")} == set("कतब")
