"""Fit labels to a width: wrap them, shorten them if they must be, and keep different labels different."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

#: Whether a line of text is narrow enough.
Fits = Callable[[str], bool]
VIRAMA = 9  # the combining class of the sign that joins two consonants in Hindi and its relatives
WORD = re.compile(r"[^ _/-]*[ _/-]+|[^ _/-]+")
UNFINISHED_WORD = re.compile(r"(?<=[ _/-])[^ _/-]{1,8}$")


def letters(text: str) -> list[str]:
    """The pieces between which a word may be cut. An accent or a vowel sign stays with its letter.

    >>> letters("मूल्य")
    ['मू', 'ल्य']
    """
    pieces: list[str] = []
    for character in text:
        is_mark = unicodedata.category(character).startswith("M")
        if pieces and (is_mark or unicodedata.combining(pieces[-1][-1]) == VIRAMA):
            pieces[-1] += character
        else:
            pieces.append(character)
    return pieces


def _lines(text: str, fits: Fits) -> list[str]:
    """Break between words, and inside a word only if it is too long for a line of its own."""
    lines = [""]
    for word in WORD.findall(text):
        pieces = [word] if fits(word.rstrip()) else letters(word)
        for piece in pieces:
            if lines[-1] and not fits((lines[-1] + piece).rstrip()):
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _fitted(label: str, fits: Fits, most_lines: int, ending: str = "") -> str:
    """Wrap a label. If it needs too many lines, cut out as little of its middle as will do."""
    given = (label + ending).split("\n")
    if len(given) <= most_lines and all(fits(line) for line in given):
        return label + ending
    pieces = letters(" ".join(label.split()))

    def lines_keeping(kept: int) -> list[str]:
        tail = kept // 3
        shown = pieces if kept == len(pieces) else [*pieces[: kept - tail], "…", *pieces[len(pieces) - tail :]]
        return _lines("".join(shown) + ending, fits)

    enough, too_many = 0, len(pieces) + 1
    trial = len(pieces)
    while too_many - enough > 1:
        if len(lines_keeping(trial)) <= most_lines:
            enough = trial
        else:
            too_many = trial
        trial = (enough + too_many) // 2
    return "\n".join(lines_keeping(enough))


def _from_first_difference(labels: list[str], kept: int) -> list[str]:
    """Drop the words with which all the labels start, but for the first ``kept`` letters."""
    shared = ""
    for pieces in zip(*map(letters, labels)):
        if len(set(pieces)) > 1:
            break
        shared += pieces[0]
    dropped = UNFINISHED_WORD.sub("", shared)
    start = "".join(letters(dropped)[:kept])
    if start == dropped:
        return labels
    return [f"{start.rstrip()}…{label.removeprefix(dropped)}" for label in labels]


def _confused(shown: dict[str, str]) -> list[list[str]]:
    """The groups of labels that would read alike."""
    groups = defaultdict(list)
    for label, text in shown.items():
        groups[text].append(label)
    return [group for group in groups.values() if len(group) > 1]


def wrapped(labels: Sequence[str], fits: Fits, most_lines: int) -> list[str]:
    r"""The labels, each in at most ``most_lines`` lines that fit.

    >>> fits = lambda line: len(line) <= 14
    >>> wrapped(["Age", "Systolic blood pressure"], fits, 2)
    ['Age', 'Systolic blood\npressure']
    >>> wrapped(["Pressure in the left arm at rest", "Pressure in the right arm at rest"], fits, 1)
    ['Pressu…le…rest', 'Pressu…ri…rest']
    """
    shown = {label: _fitted(label, fits, most_lines) for label in labels}
    for kept in (16, 6, 0):
        for group in _confused(shown):
            for label, rest in zip(group, _from_first_difference(group, kept)):
                shown[label] = _fitted(rest, fits, most_lines)
    places = {label: place for place, label in enumerate(shown, 1)}
    for group in _confused(shown):
        for label in group:
            shown[label] = _fitted(label, fits, most_lines, ending=f" #{places[label]}")
    return [shown[label] for label in labels]
