"""Compare formulas on one table by every rule, and measure how much the choice matters."""

from dataclasses import dataclass

import pandas as pd

from r2rmse import limits
from r2rmse.console import bar
from r2rmse.data.copies import copy_groups
from r2rmse.data.encoding import Prepared, too_few_rows
from r2rmse.data.formulas import quoted
from r2rmse.data.recipe import Recipe
from r2rmse.data.requested import prepared_for, unit_of
from r2rmse.data.suspects import warnings_about
from r2rmse.errors import InputError, listing, option
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.models import subsets
from r2rmse.models.designs import Design
from r2rmse.models.family import Family, Scored, score
from r2rmse.models.given import Given
from r2rmse.models.stepwise import most_terms, path_length
from r2rmse.parameters import Parameters
from r2rmse.stats import rules
from r2rmse.stats.crossval import require_fits
from r2rmse.stats.folds import repeated_folds
from r2rmse.stats.inference import Interval

FEWEST_ROWS = 5


@dataclass(frozen=True, repr=False)
class Findings:
    """``picks`` maps each rule to a row of ``leaderboard``; ``gaps`` are CV RMSEs minus the lowest."""

    target: str
    unit: str | None
    rows_read: int
    rows_used: int
    columns: pd.DataFrame
    method: str
    folds: int
    repeats: int
    seed: int
    margin: float
    leaderboard: pd.DataFrame
    picks: dict[str, int | None]
    gaps: list[Interval]
    leader_as_written: float  #: the CV RMSE of the leader's own formula, with no search in the folds
    cap: int | None  #: the size at which the search stopped short, if it did
    notes: list[str]
    warnings: list[str]  #: what would make the result worthless

    @property
    def leader(self) -> int:
        """The row with the least holdout error, which is always defined."""
        return self.picks["cv_rmse"] or 0


def _deal(n: int, copies: Array | None, parameters: Parameters) -> Resamples:
    """Folds in which the copies of a row stay together."""
    repeats = parameters.repeats_to_compare(n)
    if copies is None:
        return Resamples(repeated_folds(n, parameters.folds, repeats, parameters.seed), parameters.folds)
    different = int(copies.max()) + 1
    if different < parameters.folds:
        raise InputError(
            f"The {n:,} rows are copies of only {different:,} different ones, too few for {parameters.folds} "
            f"folds. Lower {option('folds')}, or use a longer table."
        )
    labels = repeated_folds(different, parameters.folds, repeats, parameters.seed)
    return Resamples(labels.take(copies, axis=1), parameters.folds)


def _search(design: Design, resamples: Resamples) -> subsets.Subsets:
    """The search that can be repeated in every split while the user waits."""
    remedy = f"Lower {option('repeats')} or {option('folds')}."
    limits.require_within(len(resamples), limits.NESTED_SEARCHES, "searches (repeats × folds)", remedy)
    if design.full.rank[0] == 1:
        raise InputError(
            f"No predictor varies in the complete rows. Leave out the columns with most gaps ({option('exclude')})."
        )
    largest = path_length(design.features, resamples)
    return subsets.Subsets(largest, subsets.is_quick(design, largest))


def _families(design: Design, resamples: Resamples, recipe: Recipe) -> list[Family]:
    """The formulas that were given, or else a search; and last the mean alone."""
    if recipe.formulas:
        positions = {name: i for i, name in enumerate(recipe.features)}
        given = [[positions[name] for name in formula] for formula in recipe.formulas]
        return [Given(given if [] in given else [*given, []])]
    search = _search(design, resamples)
    if search.stops_short(design) and design.features <= most_terms(resamples):
        return [search, Given([list(range(design.features)), []])]
    return [search, Given([[]])]


def _leaderboard(scored: Scored, recipe: Recipe, given: list[str]) -> pd.DataFrame:
    """A searched formula stands for its search, and any other is cross-validated as it is."""
    names = list(recipe.features)
    *searches, fixed = scored.candidates
    searched = [formula for each in searches for formula in each.formulas]
    texts = [" + ".join(quoted(names[i]) for i in formula) for formula in searched]
    texts += [text.strip() for text in given]
    texts += ["." if formula else "1" for formula in fixed.formulas[len(given) :]]
    return pd.DataFrame(
        {
            "formula": texts,
            "terms": [[names[i] for i in formula] for formula in [*searched, *fixed.formulas]],
            "size": scored.scores.fits.size,
            **scored.scores.criteria,
            "aliased": [[names[i] for i in columns] for each in scored.candidates for columns in each.aliased],
            "cv_of": ["search"] * len(searched) + ["formula"] * len(fixed.formulas),
        }
    )


def compare_table(table: pd.DataFrame, parameters: Parameters) -> Findings:
    """Score every candidate on a tidy table."""
    prepared = prepared_for(parameters, table, codes=False)
    recipe = prepared.recipe
    design = Design.in_safe_unit(prepared.design.to_numpy().T)
    if design.n < FEWEST_ROWS:
        raise too_few_rows(design.n, FEWEST_ROWS, recipe.columns)
    rows = prepared.rows
    copies = copy_groups(rows, recipe.target)
    require_fits(len(recipe.formulas) + 1, parameters.repeats_to_compare(design.n), parameters.folds)
    resamples = _deal(design.n, copies, parameters)

    families = _families(design, resamples, recipe)
    with bar("Searching in each fold", len(resamples)) as shown:
        scored = score(design, resamples, families, shown.update)
    leaderboard = _leaderboard(scored, recipe, parameters.formula)
    picks = rules.choose(scored.scores)

    leader = int(picks["cv_rmse"])
    formulas = [formula for each in scored.candidates for formula in each.formulas]
    as_written = leaderboard.cv_rmse[leader]
    if leaderboard.cv_of[leader] == "search":
        (as_written,) = Given([formulas[leader]]).cv_rmse(design, resamples)

    method, cap = "given", None
    if isinstance(search := families[0], subsets.Subsets):
        method = "exact" if search.is_exact else "forward"
        cap = search.largest if search.stops_short(design) else None
    return Findings(
        target=recipe.target,
        unit=unit_of(parameters),
        rows_read=len(table),
        rows_used=design.n,
        columns=recipe.column_report(),
        method=method,
        folds=resamples.folds,
        repeats=resamples.repeats,
        seed=parameters.seed,
        margin=parameters.margin,
        leaderboard=leaderboard,
        picks={rule: None if at == rules.NO_PICK else int(at) for rule, at in picks.items()},
        gaps=[scored.scores.difference(row, leader) for row in leaderboard.index],
        leader_as_written=float(as_written),
        cap=cap,
        notes=[*_notes(prepared, design, leaderboard, scored.scores.fits.rank), *_about_copies(copies)],
        warnings=warnings_about(rows, recipe.target),
    )


def _about_copies(copies: Array | None) -> list[str]:
    if copies is None:
        return []
    repeated = len(copies) - copies.max() - 1
    return [
        f"Rows that are exact copies of an earlier one: {repeated:,}. Copies stay in one fold, so CV RMSE is "
        "the error on a row not seen before. The other scores count them as new rows, and are optimistic."
    ]


def _notes(prepared: Prepared, design: Design, leaderboard: pd.DataFrame, rank: Array) -> list[str]:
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
    if 2 * design.n < len(prepared.table):
        notes.append(
            f"Gaps cost more than half of the rows. Leaving out the worst columns with {exclude} wins them back."
        )
    return notes
