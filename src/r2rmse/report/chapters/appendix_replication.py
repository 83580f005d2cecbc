"""The replication's tables and sentences, which set printed values beside recomputed ones."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.report.digits import part_of, places_apart
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, fixed, join, percent, plain

_METRICS = {"rmse": "RMSE", "adj_r2": "adjusted R²"}


def side_by_side(
    rows: Iterable[tuple[str, float, float]], places: int = 0, within: float = 0, share: float = 0
) -> None:
    """Show a name, the printed value and ours in each row. They match ``within`` an amount, or a ``share`` of it."""
    shown = []
    for name, printed, ours in rows:
        matches = abs(ours - printed) <= within + share * abs(printed)
        shown.append((name, fixed(printed, places), fixed(ours, places), "yes" if matches else "NO"))
    table(pd.DataFrame(shown, columns=["quantity", "printed", "recomputed", "match"]))


def list_features(study: Study) -> None:
    """Say the features' names, in order."""
    say(plain(", ".join(study.features)))


def top_lists(printed: pd.DataFrame, study: Study, metric: str) -> None:
    """Show the R chapter's best fits by one metric beside as many of ours."""
    ours = study.scores.sort_values(metric, ascending=metric == "rmse", kind="stable").head(len(printed))
    lists = {
        "place": range(1, len(printed) + 1),
        f"printed {_METRICS[metric]}": printed[metric].to_numpy(),
        "its formula": printed[f"{metric}_formula"].to_numpy(),
        f"our {_METRICS[metric]}": ours[metric].to_numpy(),
        "our formula": ours.model_id.to_numpy(),
    }
    table(pd.DataFrame(lists), places=4)


def both_draws(printed: Mapping[int, Sequence[str]], study: Study) -> None:
    """Show the R chapter's formulas beside ours."""
    rows = []
    for k, terms in enumerate(study.formulas, 1):
        rows.append((k, " + ".join(printed.get(k, ["not printed"])), " + ".join(terms)))
    table(pd.DataFrame(rows, columns=["formula", "the R chapter's terms", "our terms"]))


def _is_inside(printed: pd.Series, replays: pd.DataFrame) -> pd.Series:
    values = replays[printed.index]
    return printed.between(values.quantile(0.025), values.quantile(0.975))


def spread(printed: pd.Series, replays: pd.DataFrame, unit: str = "seeds", ours: pd.Series | None = None) -> None:
    """Show where each printed value falls among the replays, and name those outside the central 95%."""
    inside = _is_inside(printed, replays)
    rows = []
    for name, value in printed.items():
        low, middle, high = replays[name].quantile([0.025, 0.5, 0.975])
        places = 0 if float(value).is_integer() else max(places_apart([value, low]), places_apart([value, high]))
        row = {"quantity": name, "printed": fixed(value, places)}
        if ours is not None:
            row["our seed"] = fixed(ours[name], places)
        row |= {"2.5%": fixed(low, places), "median": fixed(middle, places), "97.5%": fixed(high, places)}
        row[f"{unit} below"] = f"{(replays[name] < value).sum():,}"
        row["inside"] = "yes" if inside[name] else "NO"
        rows.append(row)
    table(pd.DataFrame(rows))
    below = (replays[printed.index] < printed).sum()
    farthest = (below - len(replays) / 2).abs().idxmax()
    edge = f"The least ordinary is “{farthest}”: {below[farthest]:,} of the {unit} give less."
    central = f"the central 95% of these {len(replays):,} {unit}"
    if inside.all():
        say(f"Every printed value lies inside {central}. {edge}")
    else:
        outside = join(f"“{name}”" for name in inside.index[~inside])
        say(f"**Outside {central}: {outside}.**")


def tests_caption(printed: pd.Series, fresh: pd.DataFrame, alike: pd.DataFrame) -> Caption:
    """How often the paired t has the printed sign, with fresh formulas and with the R chapter's."""
    with_fresh = part_of((fresh["Paired t"] > 0).mean())
    with_its_own = part_of((alike["Paired t"] > 0).mean())
    return Caption(
        "The two tests under each seed. The black cross is the R chapter's result.",
        f"The paired t is positive, as the printed {fixed(printed['Paired t'], 2)} is, for {with_fresh} of "
        f"the seeds with fresh formulas, and {with_its_own} with the R chapter's.",
    )


def diabetes_terms(printed: Mapping[int, Sequence[str]], fresh: pd.DataFrame) -> None:
    """Say how unusual the R chapter's draw is in the number of formulas that hold the diabetes term."""
    holders = sum("diq010.2" in terms for terms in printed.values())
    drawn = fresh["Formulas with diabetes"]
    say(f"""The draw matters. At least {holders} of the R chapter's formulas hold the diabetes term. Of the fresh draws,
    {part_of((drawn >= holders).mean())} have at least that many, and {part_of((drawn == 0).mean())}
    have none.""")


def leaders(alike: pd.DataFrame, top: pd.DataFrame) -> None:
    """Say how often the R chapter's leaders lead again."""
    by_rmse, by_adj_r2 = top.rmse_formula.iloc[0], top.adj_r2_formula.iloc[0]
    same_rmse = alike["RMSE leader"] == by_rmse
    same_adj_r2 = alike["Adjusted R² leader"] == by_adj_r2
    say(f"""Formula {by_rmse} leads by RMSE, as it does in print, for {part_of(same_rmse.mean())} of these seeds.
    Formula {by_adj_r2} leads by adjusted R² for {part_of(same_adj_r2.mean())}. Both happen together for
    {part_of((same_rmse & same_adj_r2).mean())}.""")


def wins(differences: pd.Series) -> None:
    """Say how often the RMSE pick wins, given the other finalist's test RMSE minus its own."""
    won = percent((differences > 0).mean())
    say(f"The RMSE pick, which won in the R chapter, wins on {won} of these {count(len(differences), 'split')}.")
