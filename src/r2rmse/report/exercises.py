"""Answers to exercises: shown in the book, and checked without being shown in a handout."""

import hashlib
import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from inspect import cleandoc
from numbers import Integral, Real
from typing import Any

import numpy as np

from r2rmse.errors import require_known
from r2rmse.kernels.trust import TIE
from r2rmse.report.prose import say
from r2rmse.report.text import number, plain

type Answer = str | int | float
#: What to tell a student, by the digest of the answer given.
type Replies = dict[str, str]

#: Numbers are compared in steps of this ratio. A neighbouring step counts as right, so an answer
#: within 0.5% always passes and one more than 1% off never does.
STEP = 1.005
RIGHT = "Right."
NOT_YET = "Not right yet."


def _stored(answer: Any) -> Answer:
    """An answer as a value that JSON can hold."""
    if isinstance(answer, str):
        return str(answer)
    if isinstance(answer, Integral):
        return int(answer)
    if not math.isfinite(answer):
        return "undefined"
    return float(answer)


def solved(answer: Answer, explanation: str, mistakes: Mapping[str, Answer] = {}) -> None:
    """End a solution cell. The handout builds its check and its key from this.

    ``mistakes`` maps what to tell a student to the wrong answer that calls for it.
    """
    value = _stored(answer)
    shown = number(value, 4) if isinstance(value, float) else plain(value)
    wrong = [[" ".join(hint.split()), _stored(each)] for hint, each in mistakes.items()]
    say(f"**Answer: {shown}.** {cleandoc(explanation)}", answer=value, mistakes=wrong)


def _form(answer: Answer, shift: int = 0) -> str:
    """Text that is the same for answers that count as the same."""
    if not isinstance(answer, float):
        return str(answer).strip().casefold()
    if abs(answer) < TIE:
        return "0"
    step = math.floor(math.log(abs(answer), STEP))
    return f"{answer > 0} {step + shift}"


def _digest(exercise: str, form: str) -> str:
    return hashlib.sha256(f"{exercise} {form}".encode()).hexdigest()[:12]


def _slips(answer: Answer) -> dict[str, float]:
    """The mistakes that can be made with any number that is not a count."""
    if not isinstance(answer, float):
        return {}
    return {
        "The size is right, but the sign is not.": -answer,
        "That is 100 times the answer. Give a share, not a percentage.": answer * 100,
        "That is a hundredth of the answer. Give a percentage, not a share.": answer / 100,
    }


def seal(exercise: str, answer: Answer, mistakes: Mapping[str, Answer] = {}) -> Replies:
    """Replies that recognise the answer and the likely mistakes, but show none of them. The first match counts."""
    replies = {_digest(exercise, _form(answer)): RIGHT}
    for hint, wrong in [*mistakes.items(), *_slips(answer).items()]:
        replies.setdefault(_digest(exercise, _form(wrong)), f"{NOT_YET} {hint}")
    return replies


def _forms(answer: str | Real) -> list[str]:
    """Every form that a student's answer can stand for."""
    if isinstance(answer, bool):
        return ["yes" if answer else "no"]
    try:
        value = float(str(answer).replace("−", "-"))
    except ValueError:
        return [_form(str(answer))]
    if not math.isfinite(value):
        return ["undefined"]
    forms = [_form(value, shift) for shift in (-1, 0, 1)]
    if abs(value - round(value)) < TIE:
        forms.append(_form(round(value)))
    return forms


def feedback(exercise: str, answer: object, replies: Replies) -> str:
    """What to tell a student about an answer.

    >>> replies = seal("4.1", 0.8163, {"That is the MSE.": 0.8163**2})
    >>> feedback("4.1", 0.817, replies), feedback("4.1", 0.666, replies)
    ('Right.', 'Not right yet. That is the MSE.')
    """
    if answer is Ellipsis:
        return "Not answered yet: replace the three dots."
    if getattr(answer, "size", None) == 1:  # a NumPy number, or an array or a column that holds one
        answer = np.asarray(answer).item()
    if not isinstance(answer, str | Real):
        return f"The answer should be one number or one word, not a {type(answer).__name__}."
    digests = {_digest(exercise, form) for form in _forms(answer)}
    for digest, reply in replies.items():
        if digest in digests:
            return reply
    return f"{NOT_YET} A count must be exact, other numbers within 0.5%, and a word one of those offered."


def packed(sealed: Mapping[str, Replies]) -> str:
    """A chapter's replies as text in which a glance finds no hint."""
    return b64encode(json.dumps(sealed).encode()).decode()


def checker(pack: str) -> Callable[[str, object], None]:
    """The `check` of a handout, made from what `packed` gave.

    >>> check = checker(packed({"1.1": seal("1.1", "negative")}))
    >>> check("1.1", "Negative")
    Right.
    """
    sealed = json.loads(b64decode(pack))

    def check(exercise: str, answer: object) -> None:
        require_known("exercise", [exercise], sealed)
        print(feedback(exercise, answer, sealed[exercise]))

    return check
