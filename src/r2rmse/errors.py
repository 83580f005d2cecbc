"""The errors that a user is meant to read."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

OUT_OF_MEMORY = (
    "There is not enough memory for this table. Use a random sample of its rows, save only the columns that "
    "you need, or use a larger machine."
)

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)


class InputError(ValueError):
    """Bad data or parameters. The message gives the cause and the remedy; the command exits 2."""


class RunError(RuntimeError):
    """The input was accepted but the work failed. The command exits 1."""


class PredictionWarning(UserWarning):
    """Rows to predict hold something that training never saw."""


def flag(name: str) -> str:
    """A parameter's flag."""
    return "--" + name.replace("_", "-")


def option(name: str, value: object = None) -> str:
    """A parameter as the reader of a message would type it: an argument in Python, a flag in a command.

    >>> option("exclude"), option("missing", "-200")
    ('`exclude`', "`missing='-200'`")
    >>> with naming_flags():
    ...     option("train_share"), option("missing", "-200")
    ('--train-share', '--missing -200')
    """
    if not is_on_command_line():
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    if value is None or value is True:
        return flag(name)
    return f"{flag(name)} {shlex.quote(str(value))}"


def is_on_command_line() -> bool:
    """Whether messages are for the user of a command."""
    return _ON_COMMAND_LINE.get()


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, messages are for the user of a command."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def nearest(name: object, known: Iterable[object]) -> str | None:
    """The known name that a misspelt one may stand for."""
    names = {str(each).casefold(): str(each) for each in known}
    near = get_close_matches(str(name).casefold(), names, n=1)
    return names[near[0]] if near else None


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a misspelt name, with the nearest real one.

    >>> str(unknown("column", "Agee", ["age", "bmi"]))
    "There is no column 'Agee'. Did you mean 'age'?"
    """
    names = list(dict.fromkeys(known))
    near = nearest(name, names)
    advice = f"Did you mean {near!r}?" if near else f"Choose from {listing(names, 20)}."
    return InputError(f"There is no {kind} {name!r}. {advice}")


def require_known(kind: str, names: Iterable[object], known: Iterable[object]) -> None:
    """Raise for the first of ``names`` that is not ``known``."""
    choices = dict.fromkeys(known)
    for name in names:
        if name not in choices:
            raise unknown(kind, name, choices)
