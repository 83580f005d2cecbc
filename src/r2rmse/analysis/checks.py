"""Refuse a study that the chapters cannot run on, before any of them starts."""

import numpy as np

from r2rmse import limits
from r2rmse.analysis.opening import opened
from r2rmse.analysis.splitting import folds_for
from r2rmse.analysis.study import Study
from r2rmse.analysis.subgroups import subgroup_columns
from r2rmse.data.encoding import too_few_rows
from r2rmse.data.requested import target_of
from r2rmse.errors import InputError, option, require_known
from r2rmse.kernels.arrays import is_constant
from r2rmse.models.fitted import fit
from r2rmse.parameters import Parameters
from r2rmse.stats.crossval import require_fits, require_pairable
from r2rmse.stats.folds import require_foldable
from r2rmse.threads import one_thread

FEWEST_TRAINING_ROWS = 12
FEWEST_TEST_ROWS = 4
FEWEST_TRAINING_UNITS = 4
FEWEST_TEST_UNITS = 2
FEWEST_EVENTS = 2


def _require_units(study: Study) -> None:
    """Refuse so few groups or times that the chapters could not part the training set again, or judge the test set."""
    split = study.split
    if split.is_shuffled:
        return
    training = len(np.unique(split.scheme.units[study.in_train]))
    if training < FEWEST_TRAINING_UNITS or split.units - training < FEWEST_TEST_UNITS:
        noun = {"rows": "different rows", "groups": "groups", "time": "times"}[split.kind]
        where = f" in {split.column!r}" if split.column else ""
        raise InputError(
            f"Too few {noun}: the {split.units:,}{where} split into {training:,} for training and "
            f"{split.units - training:,} for testing, and at least {FEWEST_TRAINING_UNITS} and {FEWEST_TEST_UNITS} are "
            f"needed. Change {option('train_share')}, use `r2rmse compare`, which needs no test set, or shuffle "
            f"with {option('split', 'rows')}."
        )


def _require_rows(study: Study) -> None:
    n, needed = len(study.prepared.design), FEWEST_TRAINING_ROWS + FEWEST_TEST_ROWS
    if n < needed:
        raise too_few_rows(n, needed, study.recipe.columns)
    _require_units(study)
    training = int(study.in_train.sum())
    if training < FEWEST_TRAINING_ROWS or n - training < FEWEST_TEST_ROWS:
        raise InputError(
            f"Too few rows: {n:,} split into {training:,} for training and {n - training:,} for testing, and "
            f"at least {FEWEST_TRAINING_ROWS} and {FEWEST_TEST_ROWS} are needed. Change {option('train_share')}."
        )
    require_foldable(training, study.parameters.folds, study.parameters.repeats)


def _require_events(study: Study) -> None:
    """Refuse a target that is the same in so many rows that the training set has next to nothing to explain."""
    y = study.prepared.design[study.target]
    usual = y[study.in_train].median()
    is_event = ~is_constant(np.minimum(y, usual), np.maximum(y, usual))
    events, in_training = is_event.sum(), is_event[study.in_train].sum()
    if in_training < FEWEST_EVENTS:
        noun = "row" if events == 1 else "rows"
        raise InputError(
            f"The target {study.target!r} is {usual:g} in all but {events:,} {noun}. The book needs at least "
            f"{FEWEST_EVENTS} other values among its training rows, and has {in_training}. Use a longer table or "
            "another target; `r2rmse compare` needs no test set, and can still run."
        )


def checked(study: Study) -> Study:
    """The study, once it is sure that the R chapter's analysis can run."""
    p = study.parameters
    _require_rows(study)
    require_fits(1, p.repeats, p.folds)
    require_pairable(len(p.formula), p.folds)
    _require_events(study)
    predictors = (study.prepared.design[name][study.in_train] for name in study.features)
    if not any(x.max() > x.min() for x in predictors):
        raise InputError(f"No predictor varies in the training rows. Add one, or change {option('seed')}.")
    if max(map(len, study.recipe.formulas), default=0) > study.fewest_rows - 2:
        raise InputError("A formula has more terms than the training folds have rows to fit. Shorten it.")
    if p.group_by:
        columns = subgroup_columns(study)
        require_known("column", columns, study.source.columns)
        limits.require_within(len(columns), 2, "subgroup columns", f"Give {option('group_by')} one or two.")
    return study


def with_possible_folds(study: Study) -> Study:
    """With fewer folds, if a split that nobody asked for leaves too few groups or times for the default."""
    if not study.split.column:
        return study
    folds = folds_for(study.parameters, study.split, study.train_scheme)
    return study if folds == study.parameters.folds else study.vary(folds=folds)


def checked_study(parameters: Parameters, standardize: bool = True) -> Study:
    """Read the table that the parameters name, and check the study of it."""
    target_of(parameters)
    return checked(with_possible_folds(opened(parameters, standardize)))


def _require_something_to_show(study: Study) -> None:
    """Refuse a closely examined split whose analysis rows all have the same target, since it has no R²."""
    repeat, fold = study.shown_split
    in_analysis = study.deal(repeat).analysis(repeat, fold)
    y = study.prepared.design[study.target][study.in_train][in_analysis]
    if is_constant(y.min(), y.max()):
        raise InputError(
            f"The target {study.target!r} does not vary in the analysis rows of repeat {repeat}, fold {fold}, which "
            f"chapters 4 and 6 examine. Choose another split with {option('show_fold')} or {option('show_repeat')}."
        )


@one_thread()
def require_feasible(study: Study) -> None:
    """Refuse, before any notebook starts, parameters that some chapter would refuse."""
    p = study.parameters
    fits = (len(study.random_formulas(p.field_size)) + len(p.formula)) * p.repeats * p.folds
    remedy = f"Lower {option('field_size')}, {option('repeats')} or {option('folds')}."
    limits.require_within(fits, limits.FITS, "fits in chapter 8", remedy)
    cells = (len(study.features) + 1) ** 2 * p.folds
    limits.require_within(cells, limits.SEARCH_CELLS, "features² × folds", "Use fewer folds.")
    _require_something_to_show(study)
    full = fit(study.prepared.design, study.target, study.features)
    if full.sse == 0 and 2 * full.rank < len(study.prepared.design):
        raise InputError(
            f"The predictors give {study.target!r} exactly, so every error in the book would be rounding. "
            f"`r2rmse compare` shows which of them do; leave one out with {option('exclude')}."
        )
