"""The words and the figure of the introduction, whose code is out of sight."""

import pandas as pd
import plotnine as p9

from r2rmse.analysis.census.scores import band_of_rows, league
from r2rmse.analysis.census.tables import HELD_OUT
from r2rmse.analysis.study import Study
from r2rmse.parameters import Parameters
from r2rmse.report import advice
from r2rmse.report.census import ADJUSTED, K_FOLD, own_place
from r2rmse.report.figures import BLUE, GREEN, ORANGE, Caption, ticks
from r2rmse.report.prose import say
from r2rmse.report.remarks import split_of, warnings_on
from r2rmse.report.text import count, fixed, join, plain
from r2rmse.report.words import Words

#: The contestants in the figure, and their names there.
CONTESTANTS = {K_FOLD: "Subset by cross-validation", "Lasso": "Lasso", "Blend": "Blend (r2rmse compare)"}
#: The figure cuts an interval off at this change.
LOWEST = -0.3


def headline(study: Study, census: pd.DataFrame) -> None:
    """The answer, and any reason to distrust all that the book finds in its own table."""
    say(advice.headline(census, study.parameters.margin))
    for warning in warnings_on(study):
        say(f"> **A warning about this book's table.** {plain(warning)}")


def what_to_do(census: pd.DataFrame) -> None:
    """The advice for each situation."""
    say(advice.what_to_do(census))


def standings(census: pd.DataFrame) -> pd.DataFrame:
    """The figure's duels with adjusted R². ``size`` is a band of rows per feature."""
    found = league(census.assign(size=band_of_rows(census)), ADJUSTED, CONTESTANTS)
    found["contestant"] = pd.Categorical(found.contestant.map(CONTESTANTS), list(CONTESTANTS.values()))
    return found[["size", "contestant", "typical", "typical_low", "typical_high"]]


def answer_plot(found: pd.DataFrame) -> p9.ggplot:
    """The figure of `standings`, which the README shows too."""
    drawn = found.assign(typical_low=found.typical_low.clip(lower=LOWEST))
    interval = p9.aes(ymin="100 * typical_low", ymax="100 * typical_high")
    return (
        p9.ggplot(drawn, p9.aes("size", "100 * typical", color="contestant", shape="contestant"))
        + p9.geom_hline(yintercept=0, linetype="dashed")
        + p9.geom_pointrange(interval, position=p9.position_dodge(0.5), size=0.7)
        + p9.scale_color_manual([ORANGE, GREEN, BLUE])
        + p9.scale_y_continuous(labels=ticks)
        + p9.labs(x="Training rows per feature", y="Test RMSE against\nadjusted R²'s pick (%)", color="", shape="")
    )


def answer_caption(found: pd.DataFrame, census: pd.DataFrame) -> Caption:
    """Of `answer_plot`."""
    judges = census.table[census.half == HELD_OUT].nunique()
    return Caption(
        f"The median change in test error, with its 95% interval, cut off at {fixed(100 * LOWEST, 0)}%. Lower is "
        "better, and the dashed line is adjusted R². Each point rests on the tables that fall in its band: of "
        f"{census.table.nunique()} real tables in all, or for the blend, of the {judges} that it was not tuned to.",
        advice.figure_finding(found),
    )


def settings(parameters: Parameters) -> str:
    """The seed, and each setting that is not its default. Nothing that can hold a user's text is repeated.

    >>> settings(Parameters(seed=7, folds=5, target="secret"))
    'This book was built with seed 7 and `--folds 5`; every other numeric setting has its default.'
    """
    used = [f"seed {parameters.seed}"]
    for name, field in Parameters.model_fields.items():
        value = getattr(parameters, name)
        is_number = field.annotation in (int, float)
        # A build writes the split that it chose for a file into the parameters, so that one may not have been given.
        is_choice = name == "gaps" or (name == "split" and not parameters.file)
        if (is_number or is_choice) and name != "seed" and value != field.default:
            used.append(f"`--{name.replace('_', '-')} {value}`")
    if parameters.show_rows:
        used.append("`--show-rows`")
    if parameters.formula:
        used.append(count(len(parameters.formula), "given formula"))
    return f"This book was built with {join(used)}; every other numeric setting has its default."


def the_table(study: Study, census: pd.DataFrame, own: pd.DataFrame) -> None:
    """The book's own table, its place in the census, and how this book was built."""
    words = Words(study)
    place = own_place(census, own)
    if not own.empty:
        place += " This comparison parts the rows as the census does, so it does not use the chapters' training set."
    say(f"""The chapters predict {plain(words.outcome)} from {count(len(study.features), "feature")}.
        {plain(words.about)} {place}""")
    if not study.split.is_shuffled:
        say(f"> **The split.** {plain(split_of(study))}")
    say(settings(study.parameters))
