"""Numbers and users' text in words that stay plain text."""

import math
import re
from collections.abc import Iterable


def printable(text: object) -> str:
    r"""One line, with control characters spelt out so that they cannot drive a terminal.

    >>> print(printable("a\n b\x1b[2J"))
    a b\x1b[2J
    """
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in " ".join(str(text).split()))


def plain(text: object) -> str:
    r"""Any text, escaped so that Markdown shows it as it is.

    >>> print(plain("<b>$5"))
    \<b\>\$5
    """
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", printable(text))


def decimals(value: float, digits: int) -> int:
    """The decimal places that show ``digits`` significant digits of ``value``."""
    return max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else digits - 1


def fixed(value: float, places: int = 3) -> str:
    """A number to so many decimal places, with a true minus sign and never a negative zero.

    >>> fixed(-1234.5678, 2), fixed(-1e-9), fixed(float("nan"))
    ('−1,234.57', '0.000', 'undefined')
    """
    return "undefined" if math.isnan(value) else f"{value:z,.{places}f}".replace("-", "−")


def trimmed(value: float, places: int = 4) -> str:
    """A number as one would write it with a pencil: to at most so many places, and no zeros at the end.

    >>> trimmed(0.75), trimmed(20), trimmed(5 / 6, 3)
    ('0.75', '20', '0.833')
    """
    return fixed(value, places).rstrip("0").rstrip(".")


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits.

    >>> number(0.012345), number(12345.6), number(-1.93e12)
    ('0.0123', '12,346', '−1.93e+12')
    """
    if is_extreme(value):
        return f"{value:.{digits - 1}e}".replace("-", "−")
    return fixed(value, decimals(value, digits))


def is_extreme(value: float) -> bool:
    """Whether a number is too large or too small to write without an exponent."""
    return bool(value) and math.isfinite(value) and not 1e-6 <= abs(value) < 1e9


def with_interval(estimate: float, low: float, high: float) -> str:
    """An estimate and its 95% interval, to the digits that the interval supports.

    >>> with_interval(0.00268, -0.00021, 0.00552)
    '0.0027 (95% interval −0.0002 to 0.0055)'
    """
    places = decimals(high - low, 2)
    if is_extreme(high - low):
        shown = [number(each, 2) for each in (estimate, low, high)]
    else:
        shown = [fixed(each, places) for each in (estimate, low, high)]
    return f"{shown[0]} (95% interval {shown[1]} to {shown[2]})"


def percent(share: float, places: int = 0) -> str:
    """A share as a percentage.

    >>> percent(0.3173), percent(0.00123, 2)
    ('32%', '0.12%')
    """
    return "undefined" if math.isnan(share) else fixed(100 * share, places) + "%"


def coefficient(r: float, places: int = 2) -> str:
    """A correlation, or the reason why there is none."""
    return "undefined (too few different values)" if math.isnan(r) else fixed(r, places)


def count(n: float, noun: str, plural: str | None = None) -> str:
    """A number of things.

    >>> count(1, "row"), count(2568, "fit")
    ('1 row', '2,568 fits')
    """
    return f"{int(n):,} {noun if n == 1 else plural or noun + 's'}"


def terms_kept(size: float, capped: float) -> str:
    """The average size of a rule's models, given the share of them that were stopped by a cap.

    >>> terms_kept(7.26, 0), terms_kept(40, 1)
    ('7.3 terms', 'at least 40.0 terms (it reaches the cap on the search in every trial)')
    """
    if not capped:
        return f"{fixed(size, 1)} terms"
    share = "under 1%" if capped < 0.01 else "over 99%" if capped > 0.99 else percent(capped)
    trials = "every trial" if capped == 1 else f"{share} of trials"
    return f"at least {fixed(size, 1)} terms (it reaches the cap on the search in {trials})"


def join(items: Iterable[object], word: str = "and") -> str:
    """A list as in a sentence.

    >>> join("abc")
    'a, b and c'
    """
    *first, last = [str(each) for each in items] or ["none"]
    return f"{', '.join(first)} {word} {last}" if first else last


def shorten(text: object, most: int = 40) -> str:
    """Cut the middle out of a long label; the end is often what tells two apart."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most - 1 - most // 3]}…{text[-(most // 3) :]}"


def higher_or_lower(change: float) -> str:
    """How one number stands to another, given their ratio less one.

    >>> higher_or_lower(-0.0234), higher_or_lower(0.456), higher_or_lower(0.0001)
    ('2.3% below', '46% above', 'level with')
    """
    if abs(change) < 0.0005:
        return "level with"
    return f"{rounded_percent(abs(change))} {'above' if change > 0 else 'below'}"


def rounded_percent(share: float) -> str:
    """A percentage with a decimal place only if it is small."""
    return percent(share, 1 if abs(share) < 0.0995 else 0)
