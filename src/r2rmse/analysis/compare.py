"""Compare formulas on one table by every rule, and measure how much the choice matters."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from r2rmse import limits
from r2rmse.analysis import best_family, best_formula
from r2rmse.analysis.recommendation import Task
from r2rmse.analysis.shuffling import Shuffled, error_with_groups, shuffled_error
from r2rmse.analysis.splitting import Split, folds_for, require_folds, split_table
from r2rmse.console import bar
from r2rmse.data.encoding import Prepared, too_few_rows
from r2rmse.data.requested import unit_of
from r2rmse.data.suspects import warnings_about
from r2rmse.errors import InputError, listing, option
from r2rmse.kernels.arrays import Array, is_constant
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.family import Family, Scored, score
from r2rmse.models.given import Given
from r2rmse.models.stepwise import most_terms, path_length
from r2rmse.models.subsets import Forward, Subsets
from r2rmse.models.whole_terms import Long, WholeTerms
from r2rmse.parameters import Parameters
from r2rmse.stats import rules
from r2rmse.stats.crossval import require_fits
from r2rmse.stats.folds import stream
from r2rmse.stats.inference import Interval
from r2rmse.stats.scores import Scores
from r2rmse.threads import one_thread

FEWEST_ROWS = 5


@dataclass(frozen=True, repr=False)
class Findings:
    """``picks`` maps each rule to a row of ``leaderboard``; ``gaps`` are CV RMSEs minus the lowest."""

    target: str
    unit: str | None
    rows_read: int
    rows_used: int
    columns: pd.DataFrame
    keeps_gaps: bool
    filled: dict[str, int]  #: the gaps that were filled in each column
    split: Split
    shuffled: Shuffled | None  #: what shuffled folds would claim, unless they are the split
    method: str
    folds: int
    repeats: int
    fewest_rows: int  #: in any training set
    seed: int
    margin: float
    leaderboard: pd.DataFrame
    picks: dict[str, int | None]
    gaps: list[Interval]
    leader_as_written: float  #: the CV RMSE of the leader's own formula, with no search in the folds
    cap: int | None  #: the size at which the search stopped short, if it did
    notes: list[str]
    warnings: list[str]  #: what would make the result worthless
    task: Task
    scores: Scores  #: of the leaderboard's rows
    scales: list[str]  #: on which each of them fits the target

    @property
    def leader(self) -> int:
        """The row with the least holdout error, which is always defined."""
        return self.picks["cv_rmse"] or 0


def _resamples(split: Split, parameters: Parameters, formulas: int) -> Resamples:
    folds = folds_for(parameters, split, split.scheme)
    require_folds(split, split.scheme, folds)
    repeats = parameters.repeats_to_compare(len(split.scheme.units)) if split.scheme.gains_from_repeats(folds) else 1
    require_fits(formulas + 1, repeats, folds)
    return split.scheme.resamples(folds, repeats, stream(parameters.seed, "folds"))


def task_of(table: pd.DataFrame, parameters: Parameters) -> Task:
    """Encode a tidy table, and deal its folds."""
    prepared, split = split_table(parameters, table, codes=False)
    recipe = prepared.recipe
    takes_whole_factors = parameters.search == "factors" and not recipe.formulas
    factors = [dummies for dummies in recipe.factor_positions if len(dummies) > 1] if takes_whole_factors else []
    design = Design.in_safe_unit(prepared.design.to_numpy().T, recipe.flag_positions, factors)
    if design.n < FEWEST_ROWS:
        raise too_few_rows(design.n, FEWEST_ROWS, recipe.columns)
    resamples = _resamples(split, parameters, len(recipe.formulas))
    x = design.values[:-1]
    if not recipe.formulas and is_constant(x.min(axis=1), x.max(axis=1)).all():
        raise InputError(
            f"No predictor varies in the rows in use. Keep the rows with gaps ({option('gaps', 'keep')}), or leave out "
            f"the columns with most ({option('exclude')})."
        )
    return Task(parameters, prepared, split, design, resamples)


def _search(design: Design, resamples: Resamples) -> Subsets | Forward | WholeTerms:
    """The search that can be repeated in every split while the user waits."""
    remedy = f"Lower {option('repeats')} or {option('folds')}."
    limits.require_within(len(resamples), limits.NESTED_SEARCHES, "searches (repeats × folds)", remedy)
    largest = path_length(len(design.terms), resamples, len(design.flags))
    if exact_search := Subsets.if_quick(design, largest):
        return exact_search
    return WholeTerms(largest) if design.factors else Forward(largest)


def _as_it_stands(design: Design, columns: list[int]) -> Given:
    return Long([columns]) if design.factors and columns else Given([columns])


def _families(task: Task) -> list[Family]:
    """The formulas that were given, or else a search; and last the mean alone."""
    design, resamples = task.design, task.resamples
    if given := best_formula.given_formulas(task):
        mean: tuple[list[int], str] = ([], "own")
        return [*best_formula.families_of(given if mean in given else [*given, mean])]
    search = _search(design, resamples)
    stops_short = search.largest < min(len(design.terms), design.full.rank[0])
    if stops_short and design.features <= most_terms(resamples):
        return [search, _as_it_stands(design, list(range(design.features))), Given([[]])]
    return [search, Given([[]])]


def _leaderboard(task: Task, scored: Scored, formulas: list[list[int]]) -> pd.DataFrame:
    """A searched formula stands for its search, and any other is cross-validated as it is."""
    names, given = list(task.prepared.recipe.features), task.parameters.formula
    searched = [] if given else scored.candidates[0].formulas
    texts = [best_family.searched_formula(task, formula) for formula in searched] + [text.strip() for text in given]
    texts += ["." if formula else "1" for formula in formulas[len(texts) :]]
    return pd.DataFrame(
        {
            "formula": texts,
            "terms": [[names[i] for i in formula] for formula in formulas],
            "size": scored.scores.fits.size,
            **scored.scores.criteria,
            "aliased": [[names[i] for i in columns] for each in scored.candidates for columns in each.aliased],
            "cv_of": ["search"] * len(searched) + ["formula"] * (len(formulas) - len(searched)),
        }
    )


def _picks(scores: Scores, scales: list[str]) -> dict[str, int | None]:
    """A rule that can judge nothing but the mean has no pick."""
    picks = {rule: None if at == rules.NO_PICK else int(at) for rule, at in rules.choose(scores).items()}
    of_formulas = {scale for scale, size in zip(scales, scores.fits.size) if size}
    if of_formulas and "own" not in of_formulas:
        return {rule: pick if rule in ("cv_rmse", "one_se") else None for rule, pick in picks.items()}
    return picks


@one_thread()
def compare_table(table: pd.DataFrame, parameters: Parameters) -> Findings:
    """Score every least-squares candidate on a tidy table."""
    task = task_of(table, parameters)
    prepared, split, design, resamples = task.prepared, task.split, task.design, task.resamples
    recipe = prepared.recipe
    with bar("Scoring the formulas in each fold", len(resamples)) as shown:
        families = _families(task)
        shown.total *= max(1, sum(not isinstance(family, Given) for family in families))  # those are quick
        scored = score(design, resamples, families, shown.update)
    formulas = [formula for each in scored.candidates for formula in each.formulas]
    scales = [getattr(each, "scale", "own") for each in scored.candidates for _ in each.formulas]
    leaderboard = _leaderboard(task, scored, formulas)
    picks = _picks(scored.scores, scales)

    @cache
    def as_written(row: int) -> float:
        """A formula's own holdout error, with no search in the folds."""
        if leaderboard.cv_of[row] == "formula":
            return float(leaderboard.cv_rmse[row])
        return float(_as_it_stands(design, formulas[row]).cv_rmse(design, resamples)[0])

    leader, shuffled = picks["cv_rmse"] or 0, None
    row = picks["loo_rmse"]  # what leave-one-out favours, shuffled folds would favour too
    if not split.is_shuffled and row is not None:
        shuffled = Shuffled(
            formula=row,
            honest=as_written(row),
            shuffled=shuffled_error(design, formulas[row], parameters, parameters.repeats_to_compare(design.n)),
            with_groups=error_with_groups(design, formulas[row], parameters, split),
        )

    method, cap = "given", None
    if isinstance(search := families[0], Subsets | Forward | WholeTerms):
        method = "exact" if search.is_exact else "forward"
        if len(scored.candidates[0].formulas) == search.largest < len(design.terms):
            cap = search.largest
    return Findings(
        target=recipe.target,
        unit=unit_of(parameters),
        rows_read=len(table),
        rows_used=design.n,
        columns=recipe.column_report(),
        keeps_gaps=parameters.keeps_gaps,
        filled=recipe.filled,
        split=split,
        shuffled=shuffled,
        method=method,
        folds=resamples.folds,
        repeats=resamples.repeats,
        fewest_rows=int(resamples.training_rows.min()),
        seed=parameters.seed,
        margin=parameters.margin,
        leaderboard=leaderboard,
        picks=picks,
        gaps=[scored.scores.difference(row, leader) for row in leaderboard.index],
        leader_as_written=as_written(leader),
        cap=cap,
        notes=_notes(prepared, design, leaderboard, scored.scores.fits.rank, scales),
        warnings=warnings_about(prepared.rows, recipe.target),
        task=task,
        scores=scored.scores,
        scales=scales,
    )


def _notes(prepared: Prepared, design: Design, leaderboard: pd.DataFrame, rank: Array, scales: list[str]) -> list[str]:
    """What a user would want to know before trusting the leaderboard."""
    notes, names = list(prepared.notes), list(prepared.recipe.features)
    exclude = option("exclude")
    if prepared.recipe.formulas:
        aliased = list(dict.fromkeys(name for each in leaderboard.aliased for name in each))
    else:
        kept = design.full.kept[0]
        aliased = [name for name, ok in zip(names, kept) if not ok] if len(names) < design.n else []
    if aliased:
        notes.append(f"Aliased, and so dropped wherever earlier terms determine them: {listing(aliased)}.")
    if set(scales) != {"own"}:
        notes.append(
            "R², AIC, BIC, Cp and leave-one-out are left out for a log or a root of the target: they measure errors on "
            "that other scale, and cannot be compared. CV RMSE is in the target's own units, with Duan's correction."
        )
    if (leaderboard.loo_rmse.isna() & leaderboard.r2.notna()).any():
        notes.append(
            "Leave-one-out is left out, and cannot win, where many rows each decide part of a long formula alone: it "
            "would take a new fit for each such row. CV RMSE needs none. Lower the degrees, or use fewer terms."
        )
    if (rank >= design.n).any():
        notes.append("Adjusted R², AIC and BIC are undefined, and cannot win, with as many parameters as rows.")
    if leaderboard.cp.isna().all():
        notes.append(
            "Cp is undefined: the model with every feature leaves no error from which to estimate the variance."
        )
    if leaderboard.r2[rank < design.n / 2].max() > 1 - 1e-10:
        notes.append(
            f"A formula fits exactly. If the target was computed from its terms, leave them out with {exclude}."
        )
    if 2 * design.n < prepared.table[prepared.recipe.target].count():
        notes.append(
            f"Gaps cost more than half of the rows. {option('gaps', 'keep')} wins them back, as does "
            f"leaving out the worst columns with {exclude}."
        )
    return notes
