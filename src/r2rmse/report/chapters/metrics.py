"""The computed words of chapter 1."""

import pandas as pd

from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, number, percent, trimmed

#: Descent counts as finished when its MSE exceeds that of least squares by less than this share.
FINISHED = 0.02
SS_RES = r"$SS_\text{res}$"
SS_TOT = r"$SS_\text{tot}$"


def _squares(values: pd.Series) -> str:
    """A sum of squares, written out.

    >>> _squares(pd.Series([3, -5]))
    '3² + (−5)² = 9 + 25 = 34'
    """
    bases = [f"({trimmed(each)})²" if each < 0 else f"{trimmed(each)}²" for each in values]
    squares = [trimmed(each**2) for each in values]
    return f"{' + '.join(bases)} = {' + '.join(squares)} = {trimmed((values**2).sum())}"


def pencil_caption(students: pd.DataFrame) -> Caption:
    """For the figure of the students and their line."""
    worst = students.loc[students.residual.abs().idxmax()]
    return Caption(
        "Each vertical stroke is a residual: the distance from the line to a student's mark.",
        f"The longest is {trimmed(abs(worst.residual))} marks, for the student who revised for "
        f"{count(worst.hours, 'hour')}.",
    )


def pencil_scores(fitted: pd.DataFrame, rmse: float, r2: float) -> None:
    """The arithmetic from residuals to R²."""
    n, mean = len(fitted), fitted.mark.mean()
    deviations = fitted.mark - mean
    ss_res, ss_tot = (fitted.residual**2).sum(), (deviations**2).sum()
    say(f"""
        1. Square the residuals and add them up: {SS_RES} = {_squares(fitted.residual)}.
        2. Average, and take the root: MSE = {trimmed(ss_res)} / {n} = {trimmed(ss_res / n)}, so
           **RMSE = {trimmed(rmse)}** marks.
        3. The mean mark is {trimmed(mean)}. Square the distances from it:
           {SS_TOT} = {_squares(deviations)}.
        4. Compare the two sums: **R²** = 1 − {trimmed(ss_res)} / {trimmed(ss_tot)} = **{trimmed(r2, 3)}**.""")


def pencil_remedies(fitted: pd.DataFrame, held_out: pd.DataFrame, adj_r2: float, holdout_rmse: float) -> None:
    """The arithmetic of adjusted R² for one term, and of the holdout RMSE."""
    n, ss_res = len(fitted), (fitted.residual**2).sum()
    ss_tot = ((fitted.mark - fitted.mark.mean()) ** 2).sum()
    say(f"""
        5. With {n} rows and 1 term, **adjusted R²** =
           1 − ({trimmed(ss_res)} / {n - 2}) / ({trimmed(ss_tot)} / {n - 1})
           = 1 − {trimmed(ss_res / (n - 2))} / {trimmed(ss_tot / (n - 1))} = **{trimmed(adj_r2, 3)}**.
        6. The held-out residuals give {_squares(held_out.residual)}, so the **holdout RMSE** =
           √({trimmed((held_out.residual**2).sum())} / {len(held_out)}) = **{trimmed(holdout_rmse)}** marks.""")


def some_epochs(progress: pd.DataFrame) -> None:
    """The first and last epochs, and a few between."""
    last = len(progress)
    step = max(1, last // 5)
    table(progress[progress.epoch.isin([1, last]) | (progress.epoch % step == 0)], places=5)


def descent_caption(progress: pd.DataFrame, floor: float) -> Caption:
    """For the figure of the training error by epoch. ``floor`` is the MSE of least squares."""
    excess = progress.MSE.iloc[-1] / floor - 1
    if excess < 0.0001:
        gap = "less than 0.01% above"
    elif excess < 1:
        gap = f"{percent(excess, 2)} above"
    else:
        gap = f"{number(1 + excess)} times"
    verdict = "it has all but finished" if excess < FINISHED else "it has not reached the best line"
    return Caption(
        "Training error after each epoch. The dashed line is least squares, which no line can beat on these rows.",
        f"After {count(len(progress), 'epoch')}, the MSE of descent is {gap} that of least squares, so {verdict}.",
    )


def first_prediction(prediction: float, truth: float) -> None:
    """One prediction beside its true value."""
    say(f"For the first row the model predicts {fixed(prediction, 4)}. The true value is {fixed(truth, 4)}.")


def score_table(scores: pd.DataFrame, heading: str, r2_places: int = 4) -> None:
    """The four scores, with ``heading`` over the names of the rows."""
    places = {"MSE": 5, "RMSE": 4, "R²": r2_places, "Accuracy": 3}
    table(scores.rename_axis(heading), places, index=True)


def compare_with_mean(scores: pd.DataFrame) -> None:
    """The scores of the line and of the training mean, and what they say."""
    line, mean = scores.loc["Line, test rows"], scores.loc["Training mean, test rows"]
    places = max(4, decimals(mean["R²"], 1))  # enough to show that it is not zero
    score_table(scores, "model", places)
    say(f"""On the test rows the line is typically off by {fixed(line.RMSE, 4)}, against {fixed(mean.RMSE, 4)} for
        always predicting the training mean. That baseline scores an R² of {fixed(mean["R²"], places)}, not exactly
        zero, because R² measures it against the test rows' own mean, which it could not know.""")
    if round(line.RMSE, 4) < round(scores.RMSE["Line, training rows"], 4):
        say("The line's RMSE is lower on the test rows than on its own. With so few test rows, luck can do that.")


def ranking_caption(every_epoch: pd.DataFrame, rows: int) -> Caption:
    """For the figure of each epoch's R² against its RMSE."""
    models = len(every_epoch)
    losers = int((every_epoch["R²"] < 0).sum())
    if models == 1:
        side = "below" if losers else "not below"
        finding = f"One epoch gives one model, and its R² is {side} zero. Raise the epochs to see a curve."
    elif losers == 0:
        finding = "R² falls whenever RMSE rises. No model did worse than the mean, so no R² is below zero."
    else:
        finding = (
            f"R² falls whenever RMSE rises. Of the {models:,} models, {'all' if losers == models else f'{losers:,}'} "
            "did worse than the mean, with R² below zero."
        )
    return Caption(f"Each point is the model after one epoch, scored on the same {rows} test rows.", finding)


def solution_1(r2: float, truth: pd.Series) -> None:
    """R² of a constant miss. The target lies between 0 and 1, so its variance is below 0.5² and R² is negative."""
    solved(
        "negative" if r2 < 0 else "between",
        f"""R² is {fixed(r2, 2)}. It counts every miss, and each is 0.5, where predicting the test rows' mean has an
        RMSE of only {number(truth.std(ddof=0))}.""",
        mistakes={
            "That is the squared correlation, which forgives a constant miss. R² counts every miss.": "one",
            "Nothing in the definition stops R² at zero. Compare a miss of 0.5 with the spread of test.y.": "between",
        },
    )


def solution_2(rmse: float, full_rate: float) -> None:
    """The training RMSE with shorter steps, beside that with the full ones."""
    if fixed(rmse, 4) == fixed(full_rate, 4):
        lesson = "To four decimal places, the shorter steps made no difference."
    elif rmse > full_rate:
        lesson = "Shorter steps did worse: they need more epochs to go as far."
    else:
        lesson = "Shorter steps did better: long ones keep jumping about the best line."
    solved(
        rmse,
        f"The full rate reached {number(full_rate, 4)}. {lesson}",
        mistakes={
            "That is the MSE. Take its root.": rmse**2,
            "That is the result of the full learning rate. Run the descent again with a tenth of it.": full_rate,
        },
    )


def solution_3(mae: float, errors: pd.Series) -> None:
    """The mean absolute error, beside the RMSE of the same errors."""
    rmse = (errors**2).mean() ** 0.5
    solved(
        mae,
        f"""The RMSE is {number(rmse, 4)}. It is never the smaller of the two, because squaring gives large errors
        extra weight.""",
        mistakes={
            "That is the RMSE. Nothing is squared in this score.": rmse,
            "Errors of opposite sign have cancelled. Take absolute values before the mean.": abs(errors.mean()),
            "That is the mean error, in which opposite signs cancel. Take absolute values first.": errors.mean(),
        },
    )
