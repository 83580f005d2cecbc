"""The lines of the printed tables."""

from benchmarks.timing import duration

HEADINGS = ("Job", "r2rmse", "Peer", "Peer's time", "Ratio", "Target")

type Row = tuple[str, ...]


def ratio(times: float) -> str:
    """So many times."""
    digits = 2 if times < 3 else 1 if times < 100 else 0
    return f"{times:,.{digits}f}×"


def megabytes(size: float) -> str:
    """Of so many bytes."""
    return f"{size / 1e6:,.0f} MB"


def verdict(target: str, is_met: bool) -> str:
    """A target, and how it went."""
    return f"{target}, {'met' if is_met else '**missed**'}"


def against(job: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """A job that should be at least ``target`` times as fast as a peer."""
    outcome = "" if target is None else verdict(f"{target:,}×", theirs / ours >= target)
    return job, duration(ours), peer, duration(theirs), ratio(theirs / ours), outcome


def within(job: str, ours: float, yardstick: str, one: float, unit: str, allowed: float | None = None) -> Row:
    """A job that should take at most so many of some yardstick."""
    outcome = "" if allowed is None else verdict(f"{allowed} {unit}", ours <= allowed * one)
    return job, duration(ours), yardstick, duration(one), f"{ours / one:.3g} {unit}", outcome


def memory(job: str, used: float, allowed: float) -> Row:
    """A peak, in bytes."""
    return job, megabytes(used), "", "", "", verdict(megabytes(allowed), used < allowed)
