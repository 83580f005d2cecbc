"""Whether k-fold owes its gain over leave-one-out to its folds or to its nesting."""

import pandas as pd

from r2rmse.report.text import decimals, fixed
from r2rmse.stats.inference import Interval, paired_t


def _is_clear(change: Interval) -> bool:
    """By two standard errors, as elsewhere in the chapter."""
    return abs(change.estimate) > max(2 * change.se, 1e-9)


def _moves(change: Interval, unit: str) -> str:
    places = min(max(2, decimals(change.se, 1)), 6)
    if round(change.estimate, places) == 0:
        return "leaves the error as it was"
    size = f"{fixed(abs(change.estimate), places)} ± {fixed(change.se, places)}{unit}"
    return f"{'raises' if change.estimate > 0 else 'lowers'} the error by {size}"


def rule_or_nesting(errors: pd.DataFrame, unit: str) -> str:
    """Which step from leave-one-out to repeated k-fold earns the gain. ``errors`` are by (trial, rule)."""
    by_folds = paired_t(errors["Unnested k-fold"], errors["Leave-one-out"])
    by_nesting = paired_t(errors["Repeated k-fold"], errors["Unnested k-fold"])
    steps = {"the change of folds": by_folds, "the nesting": by_nesting}
    clear = {name: step.estimate for name, step in steps.items() if _is_clear(step)}
    gains = sorted((name for name in clear if clear[name] < 0), key=clear.__getitem__)
    harms = [name for name in clear if clear[name] > 0]
    if not gains:
        verdict = "neither step brings a clear gain"
    elif len(gains) == 1:
        verdict = f"only {gains[0]} earns a clear gain"
    else:
        verdict = f"both help, and {gains[0]} earns the more"
    if harms:
        verdict += f", and {'each' if len(harms) == 2 else harms[0]} clearly hurts"
    return (
        f"going from leave-one-out to unnested k-fold {_moves(by_folds, unit)}. Nesting the search then "
        f"{_moves(by_nesting, unit)}. So **{verdict}**."
    )
