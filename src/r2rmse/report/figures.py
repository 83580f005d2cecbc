"""One theme for every figure, and a way of showing it that nbval can check."""

import io
import math
import re
import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import plotnine as p9
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text
from plotnine.scales.scale_continuous import scale_continuous

from r2rmse.kernels.arrays import spaced
from r2rmse.report.fingerprint import fingerprint
from r2rmse.report.layout import Layout, legends_of, set_tick_labels
from r2rmse.report.prose import say
from r2rmse.report.text import number, plain, printable

# Okabe and Ito's colour-blind-safe palette, with a wine red in place of their faint yellow.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER, WINE, INK = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#882255", "#222222",
)  # fmt: skip
GREY = "#999999"
WIDTH, DPI = 6.6, 150
FONT = "DejaVu Sans"  # comes with matplotlib
YEARS = (1800, 2200)  #: ticks that all lie in this range take no thousands mark

THEME = p9.theme_bw(base_size=11, base_family=FONT) + p9.theme(
    dpi=DPI,
    legend_position="bottom",
    legend_key=p9.element_blank(),
    panel_grid_minor=p9.element_blank(),
    panel_border=p9.element_rect(color="#CCCCCC"),
    strip_background=p9.element_rect(fill="#F0F0F0", color="#CCCCCC"),
    axis_ticks=p9.element_blank(),
    panel_spacing=0.018,
)


def colours(n: int = 12) -> list[str]:
    """The palette, repeated if need be."""
    return list(islice(cycle(PALETTE), n))


def ticks(breaks: Sequence[Any]) -> list[str]:
    """Axis labels with thousands marked, no needless zeros, and the digits that tell neighbours apart.

    >>> ticks([-2500, 0.5]), ticks([1000, 1000.5, 1001])
    (['−2,500', '0.5'], ['1,000', '1,000.5', '1,001'])
    """
    values = [float(x) for x in breaks]
    labels = []
    for value in values:
        gap = min((abs(value - other) for other in values if other != value), default=math.inf)
        is_rounding_error = abs(value) < 1e-9 * gap < math.inf and min(values) < 0 < max(values)
        labels.append("0" if is_rounding_error else _tick(value, gap))
    return labels


def _tick(value: float, gap: float) -> str:
    digits = 4
    while digits < 15 and abs(float(f"{value:.{digits}g}") - value) > gap / 100:
        digits += 1
    figures, e, exponent = number(value, digits).partition("e")
    if "." in figures:
        figures = figures.rstrip("0").rstrip(".")
    return figures + e + exponent


def few(limits: tuple[float, float]) -> list[float]:
    """Two to four round breaks, for narrow panels."""
    low, high = limits
    inset = 0.04 * (high - low)
    return [
        x
        for x in matplotlib.ticker.MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(low, high)
        if low + inset <= x <= high - inset
    ]


def thin(frame: pd.DataFrame, most: int = 4000) -> pd.DataFrame:
    """At most ``most`` evenly spaced rows, the first and last among them. More would only overprint."""
    return frame.iloc[spaced(np.arange(len(frame)), most)]


def _write_numbers(plot: Any) -> None:
    """Give numbers a true minus sign and thousands marks, on each axis that has no labels of its own."""
    for panel, view in zip(plot.axs, plot.layout.panel_params):
        for axis, shown in ((panel.xaxis, view.x), (panel.yaxis, view.y)):
            scale = shown.scale
            if not isinstance(scale, scale_continuous) or scale.labels is not True or not scale.domain_is_numerical:
                continue
            values = list(scale.inverse(shown.breaks))
            may_be_years = all(YEARS[0] <= value <= YEARS[1] for value in values)
            if not may_be_years:
                set_tick_labels(axis, ticks(values))
    for legend in legends_of(plot.figure):
        for text in legend.findobj(Text):
            text.set_text(re.sub(r"^-(?=[\d.]+$)", "−", text.get_text()))


def _skip_minor_ticks(facet: Any) -> None:
    """The theme hides them, but to make them takes a tenth of a figure's time."""
    set_axes = facet.set_limits_breaks_and_labels

    def without_them(view: Any, panel: Any) -> None:
        view.x.minor_breaks = view.y.minor_breaks = []
        set_axes(view, panel)

    facet.set_limits_breaks_and_labels = without_them


@contextmanager
def drawing(plot: Any, size: tuple[float, float], theme: dict[str, Any]) -> Iterator[Figure]:
    """A figure in the book's theme, with its labels fitted. Dollar signs in labels stay dollar signs."""
    themed = plot + THEME + p9.theme(figure_size=size, **theme)
    _skip_minor_ticks(themed.facet)
    settings: Any = {
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # so that text measures the same in pixels and in SVG
        "svg.fonttype": "none",
        "svg.hashsalt": "r2rmse",
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in a script that the font lacks
        figure = themed.draw()
        _write_numbers(themed)
        Layout(themed).fit()
        yield figure


def font_draws(label: str) -> bool:
    """Whether the figures' font has every letter of a label.

    >>> font_draws("Größe, R²"), font_draws("身長")
    (True, False)
    """
    font = get_font(findfont(FONT))
    return all(font.get_char_index(ord(character)) for character in set(label) - {"\n"})


def _font_lacks_a_letter(figure: Figure) -> bool:
    return not font_draws("".join(text.get_text() for text in figure.findobj(Text)))


def _rasterise_data(figure: Figure) -> None:
    """As pixels, points take little space and do not give their rows' exact values away."""
    for panel in figure.axes:
        for marks in (*panel.collections, *panel.lines, *panel.patches):
            marks.set_rasterized(True)


def _allow_for_other_fonts(figure: Figure) -> None:
    """The browser's font may be narrower than the one measured, so tie the y axis's labels to their panel."""
    for text in figure.findobj(Text):
        text.set_fontfamily([FONT, "sans-serif"])
    for panel in figure.axes:
        for text in panel.get_yticklabels():
            text.set(x=0, horizontalalignment="right")


def _drawn(plot: Any, size: tuple[float, float], theme: dict[str, Any], kind: str | None = None) -> bytes:
    """A figure as "png" or "svg". If ``kind`` is not given, it is SVG only if the font cannot draw a label."""
    image = io.BytesIO()
    with drawing(plot, size, theme) as figure:
        if kind is None and _font_lacks_a_letter(figure):
            kind = "svg"
            _rasterise_data(figure)
        if kind == "svg":
            _allow_for_other_fonts(figure)
            figure.savefig(image, dpi=DPI, format="svg", metadata={"Creator": None, "Date": None})
        else:
            figure.savefig(image, dpi=DPI, format="png", metadata={"Software": None})
    return image.getvalue()


def png(plot: Any, height: float, **theme: Any) -> bytes:
    """A figure as wide as the book's column."""
    return _drawn(plot, (WIDTH, height), theme, "png")


def svg(plot: Any, width: float, height: float) -> bytes:
    """A figure whose labels stay text, so that the browser's fonts draw them."""
    return _drawn(plot, (width, height), {}, "svg")


@dataclass(frozen=True)
class Caption:
    """The words under a figure, as plain text."""

    drawn: str  #: what is drawn
    finding: str  #: what it shows; also the alt text


def _in_palette(plot: Any) -> Any:
    """Give the book's colours to categories that have no scale of their own."""
    for aesthetic, scale in (("color", p9.scale_color_manual), ("fill", p9.scale_fill_manual)):
        if plot.scales.get_scales(aesthetic):
            continue
        for layer in plot.layers:
            name = {**plot.mapping, **(layer.mapping or {})}.get(aesthetic)
            data = layer.geom.data if isinstance(layer.geom.data, pd.DataFrame) else plot.data
            if isinstance(name, str) and name in data and data[name].dtype.kind not in "fiu":
                plot = plot + scale(colours(max(data[name].nunique(), 12)))
                break
    return plot


def show(plot: Any, caption: Caption, height: float = 3.8, **theme: Any) -> None:
    """Draw a plotnine figure in the book's theme and colours. ``theme`` overrides parts of the theme.

    Long labels are wrapped or shortened. A figure with a label in a script that the font lacks, such as
    Chinese, is shown as SVG, whose text is drawn by the reader's browser.
    """
    if plot.data.empty:
        say("There is nothing to draw here: too few scores are defined. More repeats or rows would give some.")
        return
    plot = _in_palette(plot)
    summary = fingerprint(plot)
    image = _drawn(plot, (WIDTH, height), theme)
    if image.startswith(b"<?xml"):
        kind, content = "image/svg+xml", image.decode()
    else:
        kind, content = "image/png", b64encode(image).decode()
    display(
        {"text/plain": summary, kind: content},
        raw=True,
        metadata={kind: {"width": round(WIDTH * 105)}, "r2rmse": {"alt": printable(caption.finding)}},
    )
    say(f"{plain(caption.drawn)} **{plain(caption.finding)}**", caption=True)
