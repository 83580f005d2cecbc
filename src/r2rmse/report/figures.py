"""One theme for every figure, and a way of showing it that nbval can check."""

import io
import warnings
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import plotnine as p9
from IPython.display import display

from r2rmse.kernels.arrays import spaced
from r2rmse.report.fingerprint import fingerprint
from r2rmse.report.prose import say
from r2rmse.report.text import number, plain, printable

# Okabe and Ito's colour-blind-safe palette, with a wine red in place of their faint yellow.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER, WINE, INK = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#882255", "#222222",
)  # fmt: skip
GREY = "#999999"
WIDTH, DPI = 6.6, 150

THEME = p9.theme_bw(base_size=11, base_family="DejaVu Sans") + p9.theme(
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
    """Axis labels with thousands marked and no needless zeros."""
    labels = (number(float(x), 4) for x in breaks)
    return [each.rstrip("0").rstrip(".") if "." in each and "e" not in each else each for each in labels]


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


def _drawn(plot: Any, size: tuple[float, float], theme: dict[str, Any], **saving: Any) -> bytes:
    """Draw a figure in the book's theme. Dollar signs in labels stay dollar signs."""
    themed, image = plot + THEME + p9.theme(figure_size=size, **theme), io.BytesIO()
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "r2rmse"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in a script that the font lacks
        themed.draw().savefig(image, dpi=DPI, **saving)
    return image.getvalue()


def png(plot: Any, height: float, **theme: Any) -> bytes:
    """A figure as wide as the book's column."""
    return _drawn(plot, (WIDTH, height), theme, format="png", metadata={"Software": None})


def svg(plot: Any, width: float, height: float) -> bytes:
    """A figure whose labels stay text, so that the browser's fonts draw them."""
    theme = {"text": p9.element_text(family=["DejaVu Sans", "sans-serif"])}
    return _drawn(plot, (width, height), theme, format="svg", metadata={"Creator": None, "Date": None})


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


def show(plot: Any, caption: Any, finding: Any = None, height: float = 3.8, **theme: Any) -> None:
    """Draw a plotnine figure in the book's theme and colours. ``theme`` overrides parts of the theme."""
    if isinstance(caption, Caption):
        caption, finding = caption.drawn, caption.finding
    if plot.data.empty:
        say("There is nothing to draw here: too few scores are defined. More repeats or rows would give some.")
        return
    plot = _in_palette(plot)
    display(
        {"text/plain": fingerprint(plot), "image/png": b64encode(png(plot, height, **theme)).decode()},
        raw=True,
        metadata={"image/png": {"width": round(WIDTH * 105)}, "r2rmse": {"alt": printable(finding)}},
    )
    say(f"{plain(caption)} **{plain(finding)}**", caption=True)
