"""What a comparison says of its least-squares formulas."""

from typing import TYPE_CHECKING

from r2rmse.report import answer
from r2rmse.report.digits import part_of
from r2rmse.report.text import count, join, number, percent, with_interval
from r2rmse.stats.inference import judge
from r2rmse.stats.rules import LABELS

if TYPE_CHECKING:
    from r2rmse.report.comparison import Comparison

#: An error this many times the lowest is never put down to noise alone.
FAR_BEHIND = 1.5


def _whose(result: Comparison) -> str:
    """The lowest error, and whether it belongs to a formula or to the search that found it."""
    row = result.leaderboard.iloc[result.leader]
    error = answer.error(result, row.cv_rmse)
    if row.cv_of == "formula":
        return f"Among the formulas, the lowest holdout error is that of formula #{result.leader + 1}: {error}."
    said = (
        f"Among the formulas, the lowest holdout error is that of searching for {count(row['size'], 'term')}: {error}. "
        f"On all the rows that search finds formula #{result.leader + 1}"
    )
    as_written = answer.written_error(result, result.leader_as_written)
    if as_written == answer.written_error(result, row.cv_rmse):
        return f"{said}, which scores the same as written."
    return f"{said}. As written it scores {as_written}, but these rows chose it, so expect the search's error."


def _gap(result: Comparison, row: int) -> str:
    gap = result.gaps[row]
    return with_interval(gap.estimate, gap.low, gap.high)


def _against_the_mean(result: Comparison) -> str:
    errors, baseline = result.leaderboard.cv_rmse, int(result.leaderboard["size"].idxmin())
    if result.leader == baseline:
        return "That is the mean-only baseline: no formula beats it."
    if result.gaps[baseline].low > 0:
        return f"The lowest is {part_of(1 - errors[result.leader] / errors[baseline])} below the mean-only baseline."
    return f"The lowest is not clearly better than predicting the mean: it gains {_gap(result, baseline)}."


def _reading(result: Comparison, row: int) -> str:
    """What the interval says of one row's distance from the leader."""
    best, error = result.leaderboard.cv_rmse[[result.leader, row]]
    judgement = judge(result.gaps[row], result.margin * best)
    if best > 0 and error >= FAR_BEHIND * best:
        times = f"that is {number(error / best, 2)} times the lowest error"
        if result.gaps[row].low > 0:
            return f"{times}, and worse by more than noise"
        return f"{times}, though it varies so much from fold to fold that the true gap is uncertain"
    return {
        "equivalent": f"any difference is under {percent(result.margin, 1)} of the error, too small to matter",
        "different": "that is more than noise, and large enough to matter",
        "real, size unclear": "that is more than noise, but may be too small to matter",
        "inconclusive": "that is within noise, so these rows cannot tell the two apart",
    }[judgement]


def _other_picks(result: Comparison) -> list[str]:
    """Adjusted R²'s pick, then each other pick that is clearly or far behind, each with its gap."""
    errors, adjusted = result.leaderboard.cv_rmse, result.picks["adj_r2"]
    rules_by_row = result.rules_by_row
    said = ["Adjusted R² picks the same formula."] if adjusted == result.leader else []
    rows = [row for row in dict.fromkeys([adjusted, *rules_by_row]) if row is not None and row != result.leader]
    close = []
    for row in rows:
        if row == adjusted or result.gaps[row].low > 0 or errors[row] > FAR_BEHIND * errors[result.leader]:
            rules = [LABELS[rule] for rule in rules_by_row[row]]
            verb = "picks" if len(rules) == 1 else "pick"
            said.append(
                f"{join(rules)} {verb} #{row + 1}, whose error is higher by {_gap(result, row)}: "
                f"{_reading(result, row)}."
            )
        else:
            close.append(row)
    if close:
        said.append("The other rules' picks are within noise of the best.")
    return said


def verdict(result: Comparison) -> str:
    """Whose error is lowest, whether it beats the mean, and whether the rules' picks differ by more than noise."""
    said = [_whose(result), _against_the_mean(result), *_other_picks(result)]
    if any(result.is_at_cap(row) for row in result.picks.values()):
        said.append(
            f"The search stops at {count(result.cap or 0, 'term')}. A pick of that size has reached the cap, "
            "and its rule might have gone further."
        )
    return " ".join(said)
