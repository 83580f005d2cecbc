import json
import re
import subprocess
import sys

import pytest

from conftest import ROOT
from r2rmse import InputError, limits
from r2rmse.data.cells import MISSING
from r2rmse.parameters import BUILDING, Parameters, read_config, validate
from r2rmse.publish.execute import sources
from r2rmse.publish.parameter_cell import declared

GUIDE = ROOT / "book" / "guide"


def test_notebooks_and_the_definition_agree():
    defaults, used = Parameters().model_dump(), set()
    for name, notebook in sources().items():
        found = declared(notebook)
        assert found == {key: defaults[key] for key in found}, name
        used |= set(found)
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        assigned = re.findall(r"^(\w+) = ", code, flags=re.M)
        assert sorted(each for each in assigned if each in defaults) == sorted(found), name
    assert used == set(BUILDING)


@pytest.mark.parametrize(
    "bad",
    [{"seeds": 1}, {"seed": -1}, {"seed": True}, {"folds": 2.5}, {"repeats": 0}, {"train_share": 1}, {"margin": "nan"}],
)
def test_impossible_parameters_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        validate(bad)


def test_a_parameter_file_keeps_names_and_resolves_its_path(tmp_path):
    (tmp_path / "p.yml").write_text(
        "data: t.csv\ntarget: no\nexclude: [010, on]\ntrain-share: 0.5\nunit:\nmissing: -200"
    )
    found = validate(read_config(tmp_path / "p.yml")[0])
    assert (found.file, found.target, found.exclude) == (tmp_path.resolve() / "t.csv", "no", ["010", "on"])
    assert (found.train_share, found.unit, found.missing) == (0.5, None, ["-200"])


@pytest.mark.parametrize("text", ["", "- a list", "seed: [", "sede: 1", json.dumps({"format": 3, "parameters": {}})])
def test_a_bad_parameter_file_exits_2(tmp_path, cli, text):
    path = tmp_path / ("run.json" if "format" in text else "p.yml")
    path.write_text(text)
    assert cli("compare", "--config", path)[0] == 2


def test_a_run_record_of_format_1_opens_whole():
    """Never edit this fixture: it stands for the files that users have stored."""
    path = ROOT / "tests" / "stored" / "run-format-1.json"
    assert validate(read_config(path)[0]).model_dump().items() >= json.loads(path.read_text())["parameters"].items()


def test_the_large_studies_are_valid():
    assert validate(read_config(ROOT / "book" / "large.yml")[0]).max_size == 8


def test_the_guide_states_every_parameter_limit_and_marker():
    page = (GUIDE / "parameters.md").read_text(encoding="utf-8")
    for name, field in Parameters.model_fields.items():
        (line,) = [line for line in page.splitlines() if line.startswith(f"| `{name}` |")]
        assert field.description in line and (not field.default or f"`{field.default}`" in line)
    page = (GUIDE / "limits.md").read_text(encoding="utf-8")
    assert all(f"{value:,}" in page for name, value in vars(limits).items() if name.isupper())
    page = (GUIDE / "files.md").read_text(encoding="utf-8")
    assert all(f"`{marker}`" in page for marker in MISSING if marker != ".")


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import r2rmse, r2rmse.cli; r2rmse.cli.parser()", "numpy pandas"),
        ("import r2rmse; r2rmse.compare, r2rmse.best_subsets, r2rmse.load", "formulaic"),
    ],
)
def test_start_up_loads_nothing_heavy(code, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & {*absent.split(), "matplotlib", "plotnine", "statsmodels", "sphinx"}
