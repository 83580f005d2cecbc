"""Lay out a drawn plotnine figure so that its ticks, titles, strips and legends neither collide nor run off it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.text import Text
from plotnine.scales.scale_discrete import scale_discrete

from r2rmse.report.wrapping import WORD, wrapped

MOST_LINES = 3
LINE_HEIGHT = 1.2  #: in font sizes
SMALLEST_FONT = 6.5  #: in points
MARGIN_SHARE = 0.34  #: the most of a figure's width or height that tick labels, or a legend at its side, may take
GAP = 3  #: the least space between two labels, in points
ROUNDS = 4  #: fitting one label moves the panels, and so changes the room for the others


def set_tick_labels(axis: Any, labels: Sequence[str]) -> bool:
    """Give an axis new labels, and say whether they differ from the old."""
    formatter = axis.get_major_formatter()
    if list(formatter.seq) == list(labels):
        return False
    formatter.seq = list(labels)
    axis.get_majorticklabels()  # matplotlib rewrites the labels only when it is asked for them
    return True


def legends_of(figure: Any) -> list[Any]:
    """The boxes that hold a figure's legends and colour bars."""
    return [each for each in figure.artists if isinstance(each, AnchoredOffsetbox)]


def _pitch(axis: Any) -> float:
    """The least distance between two ticks, in pixels; the axis's length if it has one tick."""
    low, high = axis.get_view_interval()
    length = axis.axes.bbox.width if axis.axis_name == "x" else axis.axes.bbox.height
    steps = [after - before for before, after in pairwise(sorted(axis.get_majorticklocs()))]
    return length * min(steps) / abs(high - low) if steps else length


class Layout:
    """A figure, and its labels as they were before any was fitted. Lengths are in pixels.

    Each ``_fit`` method says whether it changed anything.
    """

    def __init__(self, plot: Any) -> None:
        self.figure, self.parts = plot.figure, plot.theme.targets
        self.renderer = FigureCanvasAgg(self.figure).get_renderer()
        self.width, self.height = self.figure.bbox.size
        self.point = self.figure.dpi / 72
        self.legend_is_beside = plot.theme.getp("legend_position") in ("left", "right")
        self.legends = legends_of(self.figure)
        self.whole: dict[Any, Any] = {}
        self.worded: list[Any] = []  # the axes whose ticks name categories
        self.numbered: list[Any] = []
        for panel, view in zip(plot.axs, plot.layout.panel_params):
            for axis, scale_view in ((panel.xaxis, view.x), (panel.yaxis, view.y)):
                if not axis.get_majorticklabels():
                    continue
                self.whole[axis] = [str(label) for label in axis.get_major_formatter().seq]
                is_discrete = isinstance(scale_view.scale, scale_discrete)
                (self.worded if is_discrete else self.numbered).append(axis)
        self._length = cache(self._measure)

    def _measure(self, line: str, font: Any) -> float:
        return self.renderer.get_text_width_height_descent(line, font, ismath=False)[0]

    def _wrapped(self, labels: Sequence[str], like: Text, room: float, most_lines: int = MOST_LINES) -> list[str]:
        font = like.get_fontproperties().copy()
        return wrapped(labels, lambda line: self._length(line, font) <= room, most_lines)

    def _fit_texts(self, texts: Sequence[Text], room: float) -> bool:
        texts = [text for text in texts if text is not None and text.get_visible()]
        if not texts:
            return False
        before = [text.get_text() for text in texts]
        whole = [self.whole.setdefault(text, text.get_text()) for text in texts]
        after = self._wrapped(whole, texts[0], room)
        for text, label in zip(texts, after):
            text.set_text(label)
        return after != before

    def _tick_room(self, axis: Any) -> float:
        """The length allowed to labels that point away from their axis. Axes side by side share it."""
        if axis.axis_name == "x":
            return MARGIN_SHARE * self.height / self._lanes(axis, "rowspan")
        return MARGIN_SHARE * self.width / self._lanes(axis, "colspan")

    def _lanes(self, axis: Any, span: str) -> int:
        alike = [each for each in self.worded if each.axis_name == axis.axis_name]
        return len({getattr(each.axes.get_subplotspec(), span).start for each in alike})

    def _fit_stacked_ticks(self, axis: Any, pitch: float) -> bool:
        """Labels that lie one above another, ``pitch`` apart: fewer lines, then smaller type, then fewer labels."""
        texts = axis.get_majorticklabels()
        size = texts[0].get_fontsize()
        pitch /= self.point
        if pitch < size:
            size = max(math.floor(2 * pitch) / 2, min(size, SMALLEST_FONT))
        shrunk = size != texts[0].get_fontsize()
        for text in texts:
            text.set_fontsize(size)
            text.set_multialignment("right")
        most_lines = min(max(math.floor((pitch - GAP) / (LINE_HEIGHT * size)), 1), MOST_LINES)
        labels = self._wrapped(self.whole[axis], texts[0], self._tick_room(axis), most_lines)
        every = math.ceil(size / pitch)
        labels = [label if place % every == 0 else "" for place, label in enumerate(labels)]
        return set_tick_labels(axis, labels) or shrunk

    def _fit_worded_ticks(self, axis: Any) -> bool:
        """Labels along the bottom stay level while their words fit, and are otherwise turned."""
        texts, pitch = axis.get_majorticklabels(), _pitch(axis)
        if axis.axis_name == "y":
            return self._fit_stacked_ticks(axis, pitch)
        if angle := texts[0].get_rotation():
            return self._fit_stacked_ticks(axis, pitch * abs(math.sin(math.radians(angle))))
        room, font = pitch - GAP * self.point, texts[0].get_fontproperties().copy()
        words = [word for label in self.whole[axis] for word in WORD.findall(label.replace("\n", " "))]
        is_roomy = room >= 7 * font.get_size() * self.point  # about a dozen letters
        if is_roomy or all(self._length(word.strip(), font) <= room for word in words):
            return set_tick_labels(axis, self._wrapped(self.whole[axis], texts[0], room))
        for text in texts:
            text.set_rotation(90)
        self._fit_stacked_ticks(axis, pitch)
        return True

    def _fit_legend(self, legend: Any) -> bool:
        """Narrow the longest entries until the whole legend fits."""
        box = legend.get_window_extent(self.renderer)
        centre = (box.x0 + box.x1) / 2
        allowed = MARGIN_SHARE * self.width if self.legend_is_beside else 2 * min(centre, self.width - centre)
        if box.width <= allowed:
            return False
        by_size = defaultdict(list)  # titles are larger than entries
        for text in legend.findobj(Text):
            by_size[text.get_fontsize()].append(text)
        room = allowed
        while legend.get_window_extent(self.renderer).width > allowed and room > 20 * self.point:
            for texts in by_size.values():
                self._fit_texts(texts, room)
            room *= 0.85
        return True

    def _floor(self) -> float:
        """How far down the y axis's title may reach: not below the panels, if a label of the x axis is in its way."""
        if self.parts.axis_title_y is None:
            return 0
        edge = self.parts.axis_title_y.get_window_extent(self.renderer).x1 + GAP * self.point
        across = [axis for axis in self.worded + self.numbered if axis.axis_name == "x"]
        texts = [self.parts.axis_title_x, *(text for axis in across for text in axis.get_majorticklabels()[:1])]
        boxes = [text.get_window_extent(self.renderer) for text in texts if text is not None]
        bottom = min(panel.bbox.y0 for panel in self.figure.axes)
        return bottom if any(box.x0 < edge for box in boxes) else 0

    def _fit_titles_and_strips(self) -> bool:
        panels = [panel.bbox for panel in self.figure.axes]
        left = min(box.x0 for box in panels)
        across = (left + max(box.x1 for box in panels)) / 2
        up = (min(box.y0 for box in panels) + max(box.y1 for box in panels)) / 2
        gap = GAP * self.point
        changes = [
            self._fit_texts([self.parts.axis_title_x], 2 * min(across, self.width - across) - gap),
            self._fit_texts([self.parts.axis_title_y], 2 * min(up - self._floor(), self.height - up) - gap),
            self._fit_texts([self.parts.plot_title], self.width - left - gap),
            self._fit_texts(self.parts.strip_text_x, min(box.width for box in panels) - gap),
            self._fit_texts(self.parts.strip_text_y, min(box.height for box in panels) - gap),
        ]
        return any(changes)

    def _collide(self, one: Text, other: Text) -> bool:
        if one.get_rotation():  # the boxes of slanted labels overlap even when the labels do not
            return False
        box = one.get_window_extent(self.renderer).padded(GAP * self.point / 2, 0)
        return box.overlaps(other.get_window_extent(self.renderer))

    def _thin_numbers(self) -> None:
        """Leave every second or third number on a crowded axis, and drop one that runs into another panel's."""
        placed: list[Text] = []
        for axis in self.numbered:
            texts = axis.get_majorticklabels()
            every = 1
            while any(self._collide(*pair) for pair in pairwise(texts[::every])):
                every += 1
            kept = [text for text in texts[::every] if not any(self._collide(text, other) for other in placed)]
            set_tick_labels(axis, [text.get_text() if text in kept else "" for text in texts])
            placed += kept[:1] + kept[-1:]

    def _arrange(self) -> None:
        for strip in self.parts.strip_text_x + self.parts.strip_text_y:
            strip.patch.expand = 1  # plotnine evens out the strips from their present sizes
        self.figure.get_layout_engine().execute(self.figure)

    def fit(self) -> None:
        """Place everything for good. A figure whose labels already fit is arranged only once."""
        for axis in self.worded:  # a very long label would leave no room for the panels
            like = axis.get_majorticklabels()[0]
            set_tick_labels(axis, self._wrapped(self.whole[axis], like, self._tick_room(axis)))
        if self.legend_is_beside:
            for legend in self.legends:
                self._fit_legend(legend)
        self._arrange()
        for _ in range(ROUNDS):
            changes = [self._fit_worded_ticks(axis) for axis in self.worded]
            changes += [self._fit_legend(legend) for legend in self.legends]
            changes.append(self._fit_titles_and_strips())
            if not any(changes):
                break
            self._arrange()
        self._thin_numbers()
        self.figure.set_layout_engine(None)
