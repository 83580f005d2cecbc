"""From the bytes of a file to its text."""

from bs4.dammit import UnicodeDammit

from r2rmse.data.read.damage import wrong_encoding
from r2rmse.errors import InputError, option


def _require_one_encoding(data: bytes) -> None:
    """Refuse a file that is partly UTF-8. Read as anything else, each accent in that part would be garbled."""
    if data.decode("utf-8", "ignore").isascii():
        return
    lines = data.decode("utf-8", "replace").split("\n")
    is_bad = ["\ufffd" in line for line in lines]
    good = sum(not bad and not line.isascii() for line, bad in zip(lines, is_bad))
    if good and any(is_bad):
        raise InputError(
            f"Line {is_bad.index(True) + 1} is not UTF-8, though other lines are. Retype its accents and symbols, "
            f"or name the encoding of the whole file with {option('encoding')}."
        )


def decoded(data: bytes, encoding: str | None) -> str:
    """The text in the encoding that was given; without one, in UTF-8, UTF-16 or Windows-1252."""
    if encoding:
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            raise wrong_encoding(f"Line {line}", encoding) from None
    else:
        found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text = found.unicode_markup or ""
        if "\0" not in text and not (found.original_encoding or "").startswith("utf"):
            _require_one_encoding(data)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"Line {line} holds a NUL byte, so it is not text in a known encoding, and its suffix names no other "
            f"format that is read. Save it as UTF-8 CSV, or give {option('encoding')}."
        )
    return text
