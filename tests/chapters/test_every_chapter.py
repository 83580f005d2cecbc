"""What must hold of all chapters: under other seeds, and on tables unlike the book's own."""

import re
from itertools import permutations

import pytest
from chapter_runs import SEEDS, run
from unlike_tables import TABLES

from r2rmse.publish.execute import sources
from r2rmse.publish.parameter_cell import declared, tagged
from r2rmse.report.exercises import RIGHT

NOTEBOOKS = {name: notebook for name, notebook in sources().items() if name[:2].isdigit()}
WITH_EXERCISES = [name for name, notebook in NOTEBOOKS.items() if tagged(notebook, "solution")]
ABOUT_A_TABLE = [name for name, notebook in NOTEBOOKS.items() if "data" in declared(notebook)]

#: The marks of a sentence that was written for other numbers.
SLIPS = {
    "a missing number": r"\b(nan|inf)\b",
    "a plural of one": r"(?<![\d.,])(?<!of )(?<!to )\b1 (row|term|formula|fit|fold|repeat|trial|feature|group)s\b",
    "a range of one number": r"\bfrom ([−\d.,]+%?) to \1(?![\d.,]*\d)",
    "a negative zero": r"−0\.0+(?!\d)",
    "the book's own table": r"NHANES|HbA1c|[Dd]iabetes",
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", ABOUT_A_TABLE)
def test_a_chapter_has_words_for_an_unlike_table(unlike, name, table):
    text = " ".join(run(name, **unlike[table]).text.replace("\\", "").split())
    found = {slip: match[0] for slip, pattern in SLIPS.items() if (match := re.search(pattern, text))}
    assert not found


@pytest.mark.parametrize("name", WITH_EXERCISES)
def test_every_exercise_knows_a_likely_mistake(name):
    chapter = run(name, seed=SEEDS[0])
    for exercise, solution in chapter.solutions.items():
        replies = [chapter.feedback(exercise, wrong) for _, wrong in solution["mistakes"]]
        assert any(hint in reply for hint, _ in solution["mistakes"] for reply in replies), exercise


def test_four_in_five_numeric_answers_cannot_be_copied():
    for mine, theirs in permutations(SEEDS):
        passes = {}
        for name in WITH_EXERCISES:
            for exercise, solution in run(name, seed=theirs).solutions.items():
                if not isinstance(solution["answer"], str):
                    passes[exercise] = run(name, seed=mine).feedback(exercise, solution["answer"]) == RIGHT
        copied = [exercise for exercise in passes if passes[exercise]]
        assert len(passes) >= 28 and len(copied) <= len(passes) / 5, copied
