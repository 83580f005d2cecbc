"""The sentences and tables of chapter 10. Its figures are in `tournament_figures`."""

import pandas as pd

from r2rmse.analysis import plans
from r2rmse.analysis.study import Study
from r2rmse.kernels.trust import TIE
from r2rmse.models.stepwise import LONGEST_PATH
from r2rmse.report.asides import aside
from r2rmse.report.digits import as_given, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.splits import SHORT_HISTORY
from r2rmse.report.text import decimals, fixed, join, number, percent, plain, terms_kept
from r2rmse.report.tournament import rule_or_nesting
from r2rmse.report.words import Words
from r2rmse.stats.rules import LABELS

ADJUSTED, K_FOLD = LABELS["adj_r2"], LABELS["cv_rmse"]
ASSUME_INDEPENDENCE = (
    "Adjusted R², AIC, Cp, BIC and leave-one-out assume independent rows, so their charge for a term may be too small."
)


def one_round(words: Words, steps: pd.DataFrame, chosen: list[str], rows: int) -> None:
    """The first steps of a forward selection, and where two rules would stop."""
    shown = pd.DataFrame({"size": steps["size"], "term added": ["none", *map(words.label, chosen)]})
    shown = shown.join(steps[["r2", "adj_r2", "bic"]].rename(columns=LABELS))
    if steps.r2.isna().all():
        say(f"The target does not vary in these {rows:,} rows, so no rule has anything to choose.")
        return
    places = {ADJUSTED: places_apart(steps.adj_r2.nlargest(2)), "BIC": places_apart(steps.bic.nsmallest(2), 1)}
    is_exact = steps.r2 > plans.EXACT_R2
    table(shown.assign(BIC=steps.bic.mask(is_exact)), {"R²": 3} | places)
    if is_exact.any():
        size = steps["size"][is_exact.idxmax()]
        say(f"On these {rows:,} rows the fit is exact at size {size}, so a further term has nothing to add.")
        return

    by_adjusted, by_bic = steps.adj_r2.round(10).idxmax(), steps.bic.round(8).idxmin()
    said = (
        f"On these {rows:,} rows, adjusted R² is highest at size {steps['size'][by_adjusted]} "
        f"and BIC is lowest at size {steps['size'][by_bic]}."
    )
    if len(chosen) in (by_adjusted, by_bic) and len(chosen) < len(words.study.recipe.terms):
        said += " A pick at the last step shown might have gone further."
    say(said)


def _how_it_was_played(study: Study, real: pd.DataFrame) -> str:
    """The trials and their folds, and each limit that the table met."""
    p, sizes, folds = study.parameters, sorted(set(real.rows)), plans.inner_folds(study)
    repeats = 1 if study.split.kind == "time" else p.inner_repeats
    at_most = "" if study.split.is_shuffled and folds <= sizes[0] else "at most "
    passes = "1 repeat" if repeats == 1 else f"{at_most}{repeats} repeats"
    each = "each of " if len(sizes) > 1 else ""
    trials = plans.tournament_trials(study)
    said = [
        f"There are {trials:,} trials with {each}{join(f'{n:,}' for n in sizes)} training rows.",
        f"The k-fold rules use {passes} of {at_most}{folds} folds.",
    ]
    if trials < p.trials:
        said.append(f"The table is so wide that the trials were cut from {p.trials:,}, to keep the page quick.")
    if len(study.prepared.design) > plans.TOURNAMENT_ROWS:
        said.append(f"The table was first sampled down to {plans.TOURNAMENT_ROWS:,} rows.")
    if study.recipe.flags:
        said.append("A number with gaps enters with its flag, and the two count as two terms.")
    if real.capped.any():
        said.append(f"Forward selection stops at {LONGEST_PATH} terms, or sooner if a fold runs out of rows.")
        said.append("A rule that reaches that cap might have kept more.")
    if real["size"][real.rule == LABELS["full"]].max() < len(study.features):
        said.append("The full model drops any feature that the others determine on its rows.")
    if real.rule.eq("Cp").sum() < len(sizes):
        said.append("Cp is missing where the full model leaves no error variance to estimate.")
    return " ".join(said)


def standings(words: Words, real: pd.DataFrame) -> None:
    """How the tournament was played, and the averages at its largest size."""
    study, rows = words.study, real.rows.max()
    say(f"""{_how_it_was_played(study, real)}

        Here are the averages with **{rows:,} training rows**, in {plain(words.unit)}. The last column is the
        [Monte Carlo error](../book/glossary.md#monte-carlo-error) of the one before it.""")
    last = real[real.rows == rows]
    last = last.assign(order=last.lag.round(7)).sort_values("order", kind="stable")
    headings = {"rule": "rule", "size": "terms"}
    if last.capped.any():
        headings["capped"] = "at the cap (%)"
    errors = {"test_rmse": "test RMSE", "behind": "behind the best", "behind_se": "±"}
    headings |= errors
    shown = last.assign(capped=100 * last.capped)[list(headings)].rename(columns=headings)
    places = decimals(last.test_rmse[last.test_rmse > TIE * last.test_rmse.max()].min(), 4)
    table(shown, {"terms": 1, "at the cap (%)": 1} | dict.fromkeys(errors.values(), places))
    aside(
        study.split,
        groups=f"""Each trial sets whole groups aside for testing, and samples its training rows from the others. The
        k-fold rules keep groups together, with fewer folds if a sample has few groups. {ASSUME_INDEPENDENCE}""",
        time=f"""Each trial picks a random cut, samples its training rows from before it, and tests on all that
        follows. The k-fold rules run forward in time, with fewer folds if a sample has few times.
        {ASSUME_INDEPENDENCE} The trials overlap heavily, so the Monte Carlo errors describe this one stretch of
        history. {SHORT_HISTORY}""",
    )


def _outcome(standing: pd.DataFrame, gap: pd.Series, margin: float) -> str:
    """How adjusted R² stands to k-fold. ``standing`` is by rule, and ``gap`` has a ``mean`` and its ``sem``."""
    if abs(gap["mean"]) <= 2 * gap["sem"] + TIE * standing.test_rmse.max():
        return "the two cannot be told apart"
    if standing.test_rmse[K_FOLD] <= TIE * standing.test_rmse.max():
        return "only k-fold predicts exactly"
    share = abs(gap["mean"]) / standing.test_rmse[K_FOLD]
    places = places_apart([100 * share, 100 * margin], max(1, decimals(100 * share, 1)))
    said = f"adjusted R²'s error is {percent(share, places)} {'higher' if gap['mean'] > 0 else 'lower'}"
    if share < margin:
        said += f", which is less than the {as_given(margin)} that would matter"
    return said


def duel(real: pd.DataFrame, gaps: pd.DataFrame, margin: float) -> None:
    """Adjusted R² against k-fold, at the smallest size and the largest. ``gaps`` has a row for each size."""
    said = []
    for rows in sorted({real.rows.min(), real.rows.max()}):
        standing = real[real.rows == rows].set_index("rule")
        by_adjusted = terms_kept(standing["size"][ADJUSTED], standing.capped[ADJUSTED])
        by_k_fold = terms_kept(standing["size"][K_FOLD], standing.capped[K_FOLD])
        outcome = _outcome(standing, gaps.loc[rows], margin)
        said.append(f"With {rows:,} rows, adjusted R² keeps {by_adjusted} and k-fold {by_k_fold}, and **{outcome}**.")

    last = real[real.rows == real.rows.max()].set_index("rule")
    one_se, k_fold = last.loc[LABELS["one_se"]], last.loc[K_FOLD]
    doubt = 2 * (one_se.lag_se + k_fold.lag_se)
    if one_se.lag - k_fold.lag > max(100 * margin, doubt):
        said.append(
            "At that size the one-SE rule is too strict. Its standard error includes the swing between easy and "
            "hard folds, and so can hide a real gain."
        )
    say(" ".join(said))


def worlds_are_independent(study: Study) -> None:
    """Say that the simulations ignore the table's groups or times."""
    said = "These worlds have independent rows, whatever the table's are."
    aside(study.split, groups=said, time=said)


def _lowest(values: pd.Series) -> str:
    """The rule with the lowest value as printed, or all that tie, with a verb."""
    printed = values.round(1)
    rules = printed.index[printed == printed.min()]
    return f"**{join(rules)}** {'has' if len(rules) == 1 else 'share'}"


def record(regret: pd.DataFrame, recovery: pd.DataFrame) -> None:
    """Each rule's regret, and how often it finds the true terms. Both are by rule."""
    exact = 100 * recovery.exact
    columns = {
        "mean regret": regret["mean"],
        "max regret": regret["max"],
        "true terms found (%)": 100 * recovery.found,
        "false terms kept": recovery.false,
        "exactly right (%)": exact,
    }
    table(pd.DataFrame(columns).sort_values("mean regret", kind="stable"), places=1, index=True)
    steadiest, safest = _lowest(regret["mean"]), _lowest(regret["max"])
    second = "" if safest == steadiest else f"{safest} "
    said = (
        f"{steadiest} the lowest mean regret, and {second}the mildest worst case. "
        f"{_lowest(-exact)} the best record of finding exactly the true terms: {fixed(exact.max(), 1)}% of trials, "
        f"where adjusted R² has {fixed(exact[ADJUSTED], 1)}%."
    )
    is_steadiest = regret["mean"].round(1) == regret["mean"].round(1).min()
    if exact[is_steadiest].round(1).max() < exact.round(1).max():
        said += " So predicting well and finding the truth are different contests."
    say(said)


def rule_against_nesting(study: Study, crossed: pd.DataFrame, errors: pd.DataFrame) -> None:
    """The four kinds of holdout. ``crossed`` has the simulated trials, and ``errors`` those on the real table."""
    by_rule = crossed.pivot(index=["true_terms", "signal", "correlation", "trial"], columns="rule", values="excess")
    pairs = {"one row": ["Leave-one-out", "Nested leave-one-out"], "one fold": ["Unnested k-fold", K_FOLD]}
    square = []
    for true_terms, trials in by_rule.groupby("true_terms"):
        for held_out, pair in pairs.items():
            square.append((f"{true_terms} of 12", held_out, *trials[pair].mean()))
    headings = ["predictors that matter", "held out", "excess error (%), not nested", "nested"]
    table(pd.DataFrame(square, columns=headings), places=2)

    rows = errors.index.get_level_values("rows").min()
    fewest = errors.loc[rows]
    unit = fewest["Leave-one-out"].mean()
    if unit <= TIE * fewest["Mean only"].mean():
        on_the_table = "leave-one-out's pick predicts exactly, so there is nothing to gain."
    else:
        on_the_table = rule_or_nesting(100 * fewest / unit, "%")
    say(f"""Where 3 of 12 matter, {rule_or_nesting(by_rule.loc[3], " points")}

        Where all 12 matter, {rule_or_nesting(by_rule.loc[12], " points")}

        On the real table with {rows:,} rows, {on_the_table}""")
    also = "On the real table, the step to k-fold also changes what is held out:"
    aside(
        study.split,
        groups=f"{also} whole groups, in place of single rows.",
        time=f"{also} later rows, in place of any one row.",
    )


def thresholds(study: Study, gates: pd.DataFrame, offers: int) -> None:
    """Each rule's threshold, and the noise that it admits in theory and in simulation."""
    shown = gates.rename(columns={"theory": "theory (%)", "simulated": "simulated (%)"})
    shown["±"] = (gates.theory * (100 - gates.theory) / offers) ** 0.5  # of a percentage of so many offers
    table(shown, {"threshold": 2, "theory (%)": 1, "simulated (%)": 1, "±": 1})
    afresh = "These columns of noise are drawn afresh for each row."
    aside(
        study.split,
        groups=f"{afresh} A useless column that is constant within each group can get in far more often.",
        time=f"{afresh} A useless column that drifts over time can get in far more often.",
    )


def thresholds_caption(gates: pd.DataFrame, offers: pd.DataFrame) -> Caption:
    """For the chance of entry against the threshold."""
    adjusted, aic, bic = (fixed(rate, 1) for rate in gates.theory)
    return Caption(
        f"The chance that a useless term gets in, with {offers.n[0]:,} rows. The curve is theory, and the points are "
        f"{len(offers):,} simulated offers.",
        f"In theory adjusted R² admits {adjusted}% of noise terms, AIC {aic}% and BIC {bic}%.",
    )


def solution_1(change: float, t: float) -> None:
    """The change in AIC when a term with this t statistic joins."""
    by_aic = "admits" if change < 0 else "refuses"
    solved(
        change,
        f"So AIC {by_aic} the term, whose $t^2$ is {number(t**2, 4)}. One fit was enough to tell.",
        mistakes={
            "That is the gain in fit alone. AIC also charges for the term.": change - 2,
            "That is the shortcut for many rows. With 40, keep the logarithm.": 2 - t**2,
        },
    )


def solution_2(excess: pd.Series) -> None:
    """The excess error of adjusted R² among many useless predictors. ``excess`` is by rule."""
    solved(
        excess[ADJUSTED],
        f"""Repeated k-fold has {number(excess[K_FOLD], 4)}, and the mean alone {number(excess["Mean only"], 4)}.
        Every useless candidate is another chance to be fooled.""",
        mistakes={"That is the mean over all the rules. Keep only the rows of one.": excess.mean()},
    )


def solution_3(passed: int, offers: pd.DataFrame) -> None:
    """The columns of noise that a significance test admits."""
    solved(
        passed,
        f"""That is {percent(passed / len(offers), 1)} of {len(offers):,}. A significance test is one more threshold on
        the same scale.""",
        mistakes={
            "That counts the columns that fail the test.": len(offers) - passed,
            "`t2` is already squared, so compare it with the threshold as it is.": int((offers.t2**2 > 3.84).sum()),
        },
    )
