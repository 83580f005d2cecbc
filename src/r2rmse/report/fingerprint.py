"""A figure as a few lines of text, which change when the figure does."""

import warnings
from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from plotnine.scales.scale_discrete import scale_discrete

from r2rmse.report.text import decimals, fixed, printable


def _summary(name: object, column: pd.Series) -> str:
    """One line that changes if the column's values, or their order, do."""
    if column.dtype.kind not in "fiub":
        return f"{name}: {column.nunique()} labels, checksum {crc32('|'.join(map(str, column)).encode()):08x}"
    x = column.to_numpy(float)
    x = x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1)
    # Digits are counted from the largest value, so that a mean of 1e-17 prints as zero everywhere.
    places = decimals(max(np.abs(x).max(), 1e-6), 6)
    found = {
        "min": x.min(),
        "max": x.max(),
        "mean": x.mean(),
        "sd": x.std(),
        "tilt": x @ np.linspace(-1, 1, len(x)) / len(x),
    }
    shift = 10.0 ** max(0, len(f"{np.abs(x).max():.0f}") - 6)
    return f"{name}: " + ", ".join(f"{key} {fixed(value / shift * (1 + 1e-9), places)}" for key, value in found.items())


def _setting(value: Any) -> str:
    """A setting as text that is the same on every machine. A function goes by its name."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(sorted(f"{key}: {_setting(each)}" for key, each in value.items())) + "}"
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index | pd.Series):
        return "[" + ", ".join(map(_setting, value)) + "]"
    if isinstance(value, float | np.floating):
        return "0" if abs(float(value)) < 1e-12 else f"{value * (1 + 1e-9):.5g}"
    if value is None or isinstance(value, str | int | np.integer):
        return str(value)
    return getattr(value, "__name__", type(value).__name__)


def _described(part: Any, settings: Mapping[str, Any]) -> str:
    """What a part of a figure is, and a checksum of how it is set."""
    return f"{type(part).__name__} {crc32(_setting(settings).encode()):08x}"


def _layer(layer: Any) -> str:
    geom = layer.geom
    settings = {
        "mapping": dict(layer.mapping or {}),
        "constants": geom.aes_params,
        "options": geom.params,
        "stat": [layer.stat, layer.stat.params],
        "position": [layer.position, layer.position.params],
    }
    return _described(geom, settings)


def _scale(scale: Any) -> str:
    settings = {name: getattr(scale, name, None) for name in ("name", "limits", "breaks", "labels", "trans", "expand")}
    if not {"x", "y"} & set(scale.aesthetics):
        with warnings.catch_warnings(action="ignore"):  # that a palette has fewer values than were asked for
            settings["palette"] = scale.palette(12 if isinstance(scale, scale_discrete) else np.array([0.0, 1.0]))
    return _described(scale, settings)


def fingerprint(plot: Any) -> str:
    """A summary of the data in every layer, and of how it is drawn. nbval skips images but compares this."""
    frames = [plot.data, *(getattr(layer.geom, "data", None) for layer in plot.layers)]
    distinct = {id(frame): frame for frame in frames if isinstance(frame, pd.DataFrame)}
    lines = []
    for frame in distinct.values():
        lines.append(f"Figure data, {len(frame)} rows")
        lines += [f"  {_summary(name, frame[name])}" for name in sorted(frame.columns, key=str)]
    facets = {name: getattr(plot.facet, name, None) for name in ("vars", "rows", "cols", "free", "_nrow", "_ncol")}
    frame_parts = [_described(plot.facet, facets), _described(plot.coordinates, vars(plot.coordinates.limits))]
    labels = {name: label for name, label in vars(plot.labels).items() if label is not None}
    return "\n".join(
        [
            *lines,
            f"Mapping: {_setting(dict(plot.mapping))}",
            f"Layers: {', '.join(map(_layer, plot.layers))}",
            f"Scales: {', '.join([*map(_scale, plot.scales), *frame_parts])}",
            f"Labels: {printable(_setting(labels))}",
        ]
    )
