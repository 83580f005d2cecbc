"""Data frames saved by R's saveRDS and save.

The rdata package parses the file. Columns are converted here, because their meaning lies in R classes
that it does not know, and because it keeps only one of two columns that share a name.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from rdata import parser
from rdata.parser import CharFlags, RObject, RObjectType

from r2rmse.data.cells import noted
from r2rmse.data.levels import with_levels
from r2rmse.data.read.archives import Content, all_bytes, decompressed, first_bytes
from r2rmse.data.read.damage import misnamed, parsing, wrong_encoding
from r2rmse.data.read.labels import apply_labels
from r2rmse.data.read.options import Options
from r2rmse.data.read.r_strings import QuickStrings
from r2rmse.errors import InputError, listing, option, require_known

_PLAIN_TYPES = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
#: Classes whose stored numbers are not their values.
_PACKED_CLASSES = {"Period", "Interval", "nanotime", "bit", "float32"}
_SECONDS_IN_A_DAY = 86_400
_STATES_UTF8, _STATES_LATIN1 = int(CharFlags.UTF8), int(CharFlags.LATIN1)


def _entries(pairlist: RObject | None) -> dict[str, RObject]:
    """The named entries of a pairlist, which is how R stores attributes and the objects of a workspace."""
    entries = {}
    while pairlist is not None and pairlist.info.type is RObjectType.LIST and pairlist.tag is not None:
        symbol = pairlist.tag.referenced_object or pairlist.tag
        entries[symbol.value.value.decode(errors="replace")] = pairlist.value[0]
        pairlist = pairlist.value[1]
    return entries


def _classes(thing: RObject) -> set[str]:
    names = _entries(thing.attributes).get("class")
    return {each.value.decode(errors="replace") for each in names.value} if names else set()


def _is_frame(thing: RObject) -> bool:
    return thing.info.type is RObjectType.VEC and "data.frame" in _classes(thing)


def _times(seconds: pd.Series) -> pd.Series:
    """From seconds since 1970."""
    microseconds = seconds.to_numpy(float, na_value=np.nan) * 1e6
    finite = np.where(np.isfinite(microseconds), microseconds.round(), np.nan)
    return pd.Series(finite.astype("datetime64[us]"))


@dataclass(frozen=True)
class _Converter:
    """Turns R vectors into columns. ``encoding`` is that of strings that do not state their own."""

    encoding: str
    notes: list[str] = field(default_factory=list)

    def text(self, string: RObject) -> str | None:
        if string.value is None:
            return None
        encoding = self.encoding
        if string.info.gp & _STATES_UTF8:
            encoding = "utf-8"
        elif string.info.gp & _STATES_LATIN1:
            encoding = "latin-1"
        try:
            return string.value.decode(encoding)
        except UnicodeDecodeError, LookupError:
            raise wrong_encoding("Its text", encoding) from None

    def plain(self, vector: RObject) -> pd.Series:
        """A vector's values, whatever its class."""
        if vector.info.type is RObjectType.STR:
            return pd.Series([self.text(each) for each in vector.value], dtype="str")
        if vector.info.type is RObjectType.REAL:
            # R's NA is a signalling NaN, on which NumPy warns at every step.
            return pd.Series(np.where(np.isnan(vector.value), np.nan, vector.value))
        values, gaps = np.ma.getdata(vector.value), np.ma.getmaskarray(vector.value)
        if vector.info.type is RObjectType.LGL:
            return pd.Series(pd.arrays.BooleanArray(values.astype(bool), gaps))
        return pd.Series(pd.arrays.IntegerArray(values.astype(np.int32), gaps))

    def names(self, thing: RObject) -> list[str]:
        """The names of a list's or vector's elements. One that is absent is blank."""
        names = _entries(thing.attributes).get("names")
        return self.plain(names).fillna("").tolist() if names else [""] * len(thing.value)

    def with_labels(self, name: str, values: pd.Series, attributes: dict[str, RObject]) -> pd.Series:
        """As haven means them: without the codes declared missing, and under their value labels."""
        if "na_values" in attributes:
            values = values.mask(values.isin(self.plain(attributes["na_values"])))
        if "na_range" in attributes:
            low, high = self.plain(attributes["na_range"])
            values = values.mask(values.between(low, high).fillna(False))
        if "labels" not in attributes or attributes["labels"].info.type not in _PLAIN_TYPES:
            return values
        labels = dict(zip(self.plain(attributes["labels"]).tolist(), self.names(attributes["labels"])))
        return apply_labels(name, values, labels, self.notes)

    def vector(self, name: str, vector: RObject) -> pd.Series:
        """A vector's values, as its class means them."""
        attributes, classes = _entries(vector.attributes), _classes(vector)
        if "integer64" in classes:  # the bits of a whole number, stored in a double
            whole = vector.value.astype(np.float64).view(np.int64)
            return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
        values = self.plain(vector)
        if "factor" in classes:
            levels = self.plain(attributes["levels"]).fillna("<NA>")  # addNA makes NA a level like any other
            return with_levels(values, dict(enumerate(levels, 1)), ordered="ordered" in classes)
        if "Date" in classes:
            return _times(values.astype(float) * _SECONDS_IN_A_DAY)
        if "POSIXct" in classes:
            return _times(values)
        return self.with_labels(name, values, attributes)

    def clock_times(self, parts: RObject) -> pd.Series:
        """A POSIXlt, which is a list of the parts of a time. Its years count from 1900, and its months from 0."""
        second, minute, hour, day, month, year = (self.plain(each).astype(float) for each in parts.value[:6])
        days = pd.to_datetime(pd.DataFrame({"year": year + 1900, "month": month + 1, "day": day}), errors="coerce")
        return days + pd.to_timedelta(3600 * hour + 60 * minute + second, unit="s")

    def matrix(self, name: str, matrix: RObject) -> Iterator[tuple[str, pd.Series]]:
        """The columns of a matrix, named as R prints them. One column, as from scale(), keeps the plain name."""
        attributes = _entries(matrix.attributes)
        rows, width = attributes["dim"].value
        headers = [str(i + 1) for i in range(width)]
        if "dimnames" in attributes and attributes["dimnames"].value[1].info.type is RObjectType.STR:
            headers = self.plain(attributes["dimnames"].value[1]).tolist()
        values = self.vector(name, matrix)
        for i, header in enumerate(headers):
            column = values.iloc[i * rows : (i + 1) * rows].reset_index(drop=True)
            yield name if width == 1 else f"{name}.{header}", column

    def columns(self, frame: RObject, prefix: str = "") -> Iterator[tuple[str, pd.Series]]:
        """Each column of a data frame, with its name."""
        for own_name, column in zip(self.names(frame), frame.value):
            name, classes = prefix + own_name, _classes(column)
            shape = _entries(column.attributes).get("dim")
            dimensions = len(shape.value) if shape else 1
            if _is_frame(column):
                yield from self.columns(column, f"{name}.")
            elif "POSIXlt" in classes:
                yield name, self.clock_times(column)
            elif column.info.type not in _PLAIN_TYPES or classes & _PACKED_CLASSES or dimensions > 2:
                kind = f"of class {listing(sorted(classes))}" if classes else "a list, an array or complex numbers"
                self.notes.append(f"Column {name!r} was not read: it is {kind}. In R, make it numbers or text.")
            elif dimensions == 2:
                yield from self.matrix(name, column)
            else:
                yield name, self.vector(name, column)

    def frame(self, frame: RObject) -> pd.DataFrame:
        """A data frame, with R's row names as its index."""
        columns = list(self.columns(frame))
        if not columns:
            raise InputError("Its data frame has no column of numbers or text. Save the table again.")
        table = pd.DataFrame({i: column for i, (_, column) in enumerate(columns)}, copy=False)
        table.columns = pd.Index([name for name, _ in columns])
        table.index = pd.RangeIndex(1, len(table) + 1)
        if stored := _entries(frame.attributes).get("row.names"):
            row_names = self.plain(stored)
            if len(row_names) == len(table) and row_names.notna().all():  # R stores 1 to n as NA and n
                table.index = pd.Index(row_names.tolist())
        return table


def _parsed(data: bytes, signature: bytes) -> Any:
    # R may store a list in a wrapper, like any other vector, but rdata lists only the others.
    wrappers = {**parser.DEFAULT_ALTREP_MAP, b"wrap_list": parser.DEFAULT_ALTREP_MAP[b"wrap_real"]}
    with parsing("an R file"), warnings.catch_warnings(action="ignore"):  # it warns if it is not told the suffix
        try:
            if not signature.endswith(b"X\n"):  # as text, or in the machine's own byte order
                return parser.parse_data(data, altrep_constructor_dict=wrappers)
            reader = QuickStrings(
                memoryview(data)[len(signature) :], expand_altrep=True, altrep_constructor_dict=wrappers
            )
            parsed = reader.parse_all()
            reader.check_complete()
            return parsed
        except (NotImplementedError, KeyError, RecursionError) as error:
            raise InputError(
                f"It holds a kind of R object that is not read ({error}). "
                "Save the table by itself, with plain columns: saveRDS(as.data.frame(x), file)."
            ) from None


def _chosen_frame(workspace: RObject, name: str | None) -> RObject:
    frames = {each: thing for each, thing in _entries(workspace).items() if _is_frame(thing)}
    if not frames:
        raise InputError("It holds no data frame. Save as.data.frame(x) instead.")
    if name:
        require_known("data frame", [name], frames)
        return frames[name]
    if len(frames) > 1:
        raise InputError(f"It holds several data frames: {listing(frames)}. Choose one with {option('sheet')}.")
    return next(iter(frames.values()))


def read_r(content: Content, options: Options) -> pd.DataFrame:
    """An .rds file, or one data frame of an .RData file."""
    content = decompressed(content)
    signature = re.match(rb"(RD[XAB][23]\r?\n)?[XAB]\r?\n", first_bytes(content))
    if first_bytes(content, 4) == b"\x28\xb5\x2f\xfd":
        raise InputError('It is compressed with zstd, which is not read. Save it with compress = "gzip".')
    if not signature:
        raise misnamed("an R file")
    parsed = _parsed(all_bytes(content), signature[0])
    is_workspace = signature[1] is not None
    frame = _chosen_frame(parsed.object, options.sheet) if is_workspace else parsed.object
    if not _is_frame(frame):
        raise InputError("It holds an R object that is not a data frame. Save as.data.frame(x) instead.")
    native = parsed.extra.encoding
    if native in (None, "ANSI_X3.4-1968", "US-ASCII"):  # in the C locale R passes UTF-8 through unmarked
        native = "utf-8"
    converter = _Converter(options.encoding or native)
    return noted(options.tidy(converter.frame(frame)), converter.notes)
