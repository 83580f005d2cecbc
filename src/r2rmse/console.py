"""The terminal and the signals of a command."""

import codecs
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

#: Our own symbols, for an output whose encoding lacks them.
PLAINER = {"─": "-", "−": "-", "×": "x", "²": "2", "…": "...", "±": "+/-"}

#: The ways in which a user, a closed terminal or a system asks a program to stop.
STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)
]


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    escaped = character.encode("ascii", "backslashreplace").decode()
    return PLAINER.get(character, escaped), error.start + 1


def write_in_any_encoding() -> None:
    """Let standard output and standard error take any text."""
    codecs.register_error("r2rmse.plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="r2rmse.plainer")


@contextmanager
def stopping_tidily() -> Iterator[None]:
    """Treat every request to stop as Ctrl-C, so that temporary files and kernels are cleared away."""

    def stop(number: int, frame: object) -> None:
        for each in previous:
            if each != signal.SIGINT:  # a closing terminal signals twice, which would cut the clearing short
                signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    heeded = [each for each in STOPS if signal.getsignal(each) != signal.SIG_IGN]  # nohup ignores hang-ups
    previous = {each: signal.signal(each, stop) for each in heeded}
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
