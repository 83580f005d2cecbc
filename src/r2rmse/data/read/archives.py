"""Compressed files. They are unpacked in memory, so that no copy of the data is left on disk."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from r2rmse import limits
from r2rmse.data.read.damage import misnamed, parsing
from r2rmse.errors import InputError, listing

#: A file on disk, or the unpacked bytes of one.
Content = Path | bytes

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_SUFFIXES = (".gz", ".bz2", ".xz")
_PIECE_BYTES = 2**22
_TRUSTED_BYTES = 2**27
_REMEDY = "Use a random sample of the rows."


def opened(content: Content) -> IO[bytes]:
    """The content as an open file."""
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def first_bytes(content: Content, count: int = 64) -> bytes:
    """Enough of the content to tell its format."""
    with opened(content) as file:
        return file.read(count)


def all_bytes(content: Content) -> bytes:
    """The whole content."""
    return content.read_bytes() if isinstance(content, Path) else content


def _inflated(stream: IO[bytes]) -> bytes:
    """All of a stream that does not state its size. A large one is measured before it is held in memory."""
    pieces, size = [], 0
    for piece in iter(partial(stream.read, _PIECE_BYTES), b""):
        size += len(piece)
        if size > limits.FILE_BYTES:
            raise InputError(f"Unpacked, it is past the limit of {limits.FILE_BYTES:,} bytes. {_REMEDY}")
        if size <= _TRUSTED_BYTES:
            pieces.append(piece)
    if size <= _TRUSTED_BYTES:
        return b"".join(pieces)
    stream.seek(0)
    return stream.read(size)


def decompressed(content: Content) -> Content:
    """Without its gzip, bzip2 or xz compression, if it has any."""
    start = first_bytes(content)
    for signature, opener in _OPENERS.items():
        if re.match(signature, start):
            with opened(content) as file, parsing("a compressed file"), opener(file) as stream:
                return _inflated(stream)
    return content


def require_small_archive(members: list[zipfile.ZipInfo]) -> None:
    """Refuse members of a zip archive by the sizes that they state, before any is unpacked."""
    limits.require_within(sum(each.file_size for each in members), limits.FILE_BYTES, "unpacked bytes", _REMEDY)


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """The one file of an archive that is not the system's own or a document about the data."""
    beside_the_data = r"(?i)^__MACOSX/|/$|(^|/)(\.|readme|licen[cs]e)[^/]*$|\.(md|pdf|docx?|html?|names)$"
    members = [each for each in archive.infolist() if not re.search(beside_the_data, each.filename)]
    if not members:
        raise InputError("The archive holds no table. Pack the table again.")
    if len(members) > 1:
        names = listing(each.filename for each in members)
        raise InputError(f"The archive holds several files: {names}. Unpack the one that you mean.")
    return members[0]


def _unzipped(content: Content) -> tuple[bytes, str]:
    if not first_bytes(content).startswith(b"PK"):
        raise misnamed("a zip archive")
    with opened(content) as file:
        with parsing("a zip archive"):
            archive = zipfile.ZipFile(file)
        member = _only_table(archive)
        require_small_archive([member])
        is_encrypted = member.flag_bits & 1
        if is_encrypted:
            raise InputError("The archive is protected by a password. Unpack it first.")
        with parsing("a zip archive"):
            try:
                return archive.read(member), member.filename
            except NotImplementedError:
                raise InputError("The archive uses a kind of compression that is not read. Unpack it first.") from None


def unpacked(path: Path) -> tuple[Content, str]:
    """A file's content, and the suffix that tells its format: ``.csv`` for ``t.csv.gz`` or a zipped ``t.csv``."""
    content: Content = path
    name = PurePath(path.name.lower())
    if name.suffix == ".zip":
        content, member = _unzipped(content)
        name = PurePath(member.lower())
    if name.suffix in _SUFFIXES:
        name = PurePath(name.stem)
    return decompressed(content), name.suffix
