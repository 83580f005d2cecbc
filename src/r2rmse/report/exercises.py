"""Answers to exercises: shown in the book, and checked without being shown in a handout."""

import hashlib
import math
from inspect import cleandoc
from numbers import Integral, Real

from r2rmse.report.prose import say
from r2rmse.report.text import number, plain

Answer = str | int | float

#: Numbers are compared in steps of this ratio. A neighbouring step counts as right, so an answer
#: within 0.5% always passes and one more than 1% off never does.
STEP = 1.005


def solved(answer: Answer, explanation: str) -> None:
    """End a solution cell. The handout builds its check and its key from ``answer``."""
    value = str(answer) if isinstance(answer, str) else int(answer) if isinstance(answer, Integral) else float(answer)
    if isinstance(value, float) and not math.isfinite(value):
        value = "undefined"
    shown = number(value, 4) if isinstance(value, float) else plain(value)
    say(f"**Answer: {shown}.** {cleandoc(explanation)}", answer=value)


def _form(answer: Answer, shift: int = 0) -> str:
    if not isinstance(answer, float):
        return str(answer).strip().casefold()
    return "zero" if abs(answer) < 1e-12 else f"{answer > 0} {math.floor(math.log(abs(answer), STEP)) + shift}"


def _digest(exercise: str, form: str) -> str:
    return hashlib.sha256(f"{exercise} {form}".encode()).hexdigest()[:12]


def seal(exercise: str, answer: Answer) -> str:
    """A token that can recognise the answer but does not show it."""
    return f"{exercise}:{_digest(exercise, _form(answer))}"


def is_right(answer: object, token: str) -> bool:
    """Whether ``answer`` is the one that was sealed.

    >>> is_right(0.817, seal("4.1", 0.8163)), is_right(0.83, seal("4.1", 0.8163))
    (True, False)
    """
    exercise, digest = token.split(":")
    forms = [_form(answer)] if isinstance(answer, str) else ["undefined"]
    if isinstance(answer, Real) and math.isfinite(answer):
        value = float(answer)
        forms = [_form(value, shift) for shift in (-1, 0, 1)]
        if value.is_integer():
            forms.append(_form(int(value)))
    return isinstance(answer, str | Real) and any(_digest(exercise, form) == digest for form in forms)


def check(answer: object, token: str) -> None:
    """Tell a student whether an answer is right."""
    if answer is Ellipsis:
        print("Not answered yet: replace the three dots.")
    elif not isinstance(answer, str | Real):
        print(f"The answer should be one number or one word, not a {type(answer).__name__}.")
    else:
        print(
            "Right."
            if is_right(answer, token)
            else "Not right yet. A count must be exact, and other numbers within 0.5%."
        )
