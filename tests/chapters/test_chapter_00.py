"""The introduction says how its book was built, and shows no code."""

from chapter_runs import run

from r2rmse.parameters import BUILDING, Parameters
from r2rmse.publish.execute import sources
from r2rmse.publish.parameter_cell import declared
from r2rmse.report.chapters.introduction import settings

NOTEBOOK = sources()["00_introduction"]


def test_no_code_is_in_sight():
    for cell in NOTEBOOK.cells:
        if cell.cell_type == "code":
            assert {"remove-cell", "remove-input"} & set(cell.metadata.tags)


def test_it_is_given_every_setting_that_it_vouches_for():
    assert set(BUILDING) - set(declared(NOTEBOOK)) == {"group_by"}


def test_it_names_the_seed_and_settings_that_only_other_chapters_use():
    said = run("00_introduction", seed=7, train_share=0.5, epochs=3).text
    assert "built with seed 7, `--train-share 0.5`, `--repeats 6`, `--epochs 3`," in said and "--folds" not in said


def test_a_default_build_names_only_its_seed():
    assert "built with seed 2019; every other" in settings(Parameters())


def test_a_users_words_are_not_repeated():
    names = dict.fromkeys(["target", "columns", "exclude", "split_by", "group_by", "sheet", "unit"], "secret")
    given = Parameters(data="secret/t.csv", formula="secret ~ 1", split="groups", gaps="drop", show_rows=True, **names)
    said = settings(given)
    assert "secret" not in said and "seed 2019, `--gaps drop`, `--show-rows` and 1 given formula;" in said
    assert "`--split rows`" in settings(Parameters(split="rows"))


def test_training_rows_that_are_not_the_chapters_are_explained():
    chapter = run("00_introduction", seed=7, train_share=0.5, epochs=3)
    assert chapter.names.own.rows.item() != len(chapter.names.study.train)
    assert "does not use the chapters' training set" in chapter.text
