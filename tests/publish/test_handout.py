import re

import nbformat
import pytest

from conftest import QUICK, command
from r2rmse.parameters import validate
from r2rmse.publish.execute import execute
from r2rmse.publish.parameter_cell import declared


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class") / "ada"
    done = command("handout", folder, "--seed", 101, *QUICK)
    assert done.returncode == 0, done.stderr
    return folder


def test_students_get_no_solutions_outputs_or_key(folder):
    assert len(list(folder.iterdir())) == 14
    for path in folder.iterdir():
        notebook = nbformat.read(path, 4)
        assert not any(cell.get("outputs") for cell in notebook.cells)
        assert not re.search(r"solved\(|solution_\d", path.read_text(encoding="utf-8"))
        assert declared(notebook)["seed"] == 101 and "pip install" in path.read_text(encoding="utf-8")


def stubs(notebook):
    return [cell for cell in notebook.cells if "answer = ..." in cell.source]


def as_typed(shown):
    """An answer in the key, as a student would type it."""
    text = shown.replace("\\", "")
    return text.replace("−", "-").replace(",", "") if re.fullmatch(r"[−\d.,e+-]+", text) else repr(text)


def test_the_key_passes_the_checks(folder):
    key = (folder.parent / "ada-key.md").read_text(encoding="utf-8")
    answers = iter(re.findall(r"\*\*Answer: (.*?)\.\*\*", key))
    notebooks = {path.stem: nbformat.read(path, 4) for path in sorted(folder.iterdir())}
    for notebook in notebooks.values():
        for cell in stubs(notebook):
            tries = [cell.source.replace("...", each) for each in ("...", as_typed(next(answers)), "-12345")]
            cell.source = "\n".join(tries)
    quick = {flag[2:].replace("-", "_"): value for flag, value in zip(QUICK[::2], QUICK[1::2])}
    for notebook in execute(notebooks, validate({"seed": 101, **quick})).values():
        said = ["".join(each.text for each in cell.outputs) for cell in stubs(notebook)]
        assert len(said) == 3 and all(re.match(r"Not answered.*\nRight\.\nNot right", each) for each in said), said


def test_a_students_work_is_never_overwritten(folder, cli, tmp_path):
    (tmp_path / "01_metrics.ipynb").write_text("my work")
    for place in (tmp_path, folder):
        status, _, message = cli("handout", place)
        assert status == 2 and "would overwrite" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my work"]
    assert cli("handout", tmp_path / "new", "--key", tmp_path / "new" / "key.md")[0] == 2
