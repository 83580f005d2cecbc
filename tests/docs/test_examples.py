"""Every block of code in the README and the guide is run, page by page, as a reader would run it.

A command that takes long runs up to the point where its input has been accepted and its work would begin.
"""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from manual import PAGES, ROOT, blocks_in, commands_in, read, spans_in
from papermill.cli import papermill

from r2rmse.cli import main
from r2rmse.parameters import validate
from r2rmse.publish import refresh
from r2rmse.publish.parameter_cell import declared, tagged

#: How the commands begin that cannot run here, and why. The files and extras that they name must still exist.
CANNOT_RUN = {
    "pip": "it needs the network",
    "python -m venv": "it makes the environment that the tests run in",
    "python data/rebuild.py": "it needs a download",
    "jupyter lab": "it waits for a person",
    "pytest": "it runs these tests",
    "Rscript": "it needs R",
}
#: Where the work of each long command begins. Nothing gets as far as a cluster, or as CDC.
WORK = [
    "r2rmse.publish.build.execute",
    "r2rmse.publish.handout.execute",
    "r2rmse.publish.refresh.execute",
    "r2rmse.publish.sweep.as_finished",
    "r2rmse.publish.census.as_finished",
    "r2rmse.data.nhanes.fetch",
]
#: A number that is printed in full, whose last digits depend on the machine.
UNROUNDED = re.compile(r"\d+\.\d{10,}")


class WorkBegins(Exception):
    pass


def stop(*arguments, **options):
    raise WorkBegins


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Made-up files of the names that the pages use, and the few that they take from the repository."""
    folder, rng, n = tmp_path_factory.mktemp("files"), np.random.default_rng(0), 80
    houses = pd.DataFrame(
        {
            "id": rng.permutation(n) + 1000,
            "address": [f"{number} Mill Lane" for number in range(n)],
            "area": rng.uniform(30, 200, n).round(1),
            "rooms": rng.integers(1, 7, n),
            "district": rng.choice(["North", "East", "West"], n),
        }
    )
    houses["price"] = (2000 * houses.area + rng.normal(50_000, 20_000, n)).round()
    unsold = houses.head(5).drop(columns="price")
    houses.to_excel(folder / "houses.xlsx", index=False)
    houses.to_csv(folder / "sold.csv", index=False)
    unsold.to_excel(folder / "new.xlsx", index=False)
    unsold.to_csv(folder / "unsold.csv", index=False)

    visits = pd.DataFrame({"patient": np.arange(n) // 4, "age": rng.integers(20, 80, n)})
    visits.assign(weight=visits.patient + rng.normal(70, 3, n)).to_csv(folder / "visits.csv", index=False)
    sales = pd.DataFrame({"week": np.arange(n) + 1, "discount": rng.uniform(0, 30, n)})
    sales.assign(units=sales.discount + rng.normal(100, 5, n)).to_csv(folder / "sales.csv", index=False)

    for name in ("book/large.yml", "notebooks/05_adjusted_r2_vs_rmse.ipynb"):
        (folder / name).parent.mkdir()
        shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture
def reader(files, tmp_path, monkeypatch, capsys):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in WORK:
        monkeypatch.setattr(name, stop)
    return Reader(capsys)


class Reader:
    """Follows one page from top to bottom, in one folder and one session of Python."""

    def __init__(self, capsys):
        self.capsys = capsys
        self.names = {}
        self.printed = ""

    def follow(self, markdown):
        for block in blocks_in(markdown):
            if block.language == "python":
                exec(block.text, self.names)
                self.printed = self.capsys.readouterr().out
            elif block.language == "bash":
                self.type_in(block.text)
            elif block.language == "bat":
                self.type_in(block.text.replace(".venv\\Scripts\\", ".venv/bin/"))
            elif block.language == "yaml":
                (name,) = re.findall(rf"`(\S+)`:\s+```yaml\n{re.escape(block.text)}", markdown)
                Path(name).write_text(block.text, encoding="utf-8")
                assert f"--config {name}" in markdown, "No command uses this file."
            elif block.is_synopsis:
                continue  # test_statements.py holds it to the parser
            elif block.language == "text":
                assert_same_output(block.text, self.printed)
            else:
                pytest.fail(f"No test follows a block of kind {block.language!r}.")

    def type_in(self, script):
        for program, *arguments in commands_in(script):
            self.run(program.removeprefix(".venv/bin/"), arguments)

    def run(self, program, arguments):
        line = " ".join([program, *arguments])
        if program == "r2rmse":
            self.r2rmse(arguments)
        elif program == "make":
            self.type_in(recipe_of(arguments))
        elif program == "papermill":
            check_papermill(arguments)
        elif line.startswith("python -m r2rmse.publish.refresh"):
            with pytest.raises(WorkBegins):
                refresh.refresh(arguments[2:])
        elif line.startswith("python -m benchmarks"):
            check_benchmarks(arguments[2:])
        elif any(f"{line} ".startswith(f"{start} ") for start in CANNOT_RUN):
            check_names(program, arguments)
        else:
            pytest.fail(f"No test follows the command: {line}")

    def r2rmse(self, arguments):
        if ">" in arguments:
            arguments = arguments[: arguments.index(">")]
        try:
            status = main(arguments)
        except WorkBegins:
            assert arguments[0] in ("build", "handout", "sweep", "census")
            return
        self.printed, complaints = self.capsys.readouterr()
        assert status == 0 and self.printed, complaints


def assert_same_output(shown, printed):
    assert UNROUNDED.sub("…", shown) == UNROUNDED.sub("…", printed), "The page shows another output."
    numbers = [float(each) for each in UNROUNDED.findall(printed)]
    assert [float(each) for each in UNROUNDED.findall(shown)] == pytest.approx(numbers, rel=1e-6)


def recipe_of(arguments):
    """What make would run once the environment is set up. It must not inherit the ARGS of `make test`."""
    line = ["make", "--dry-run", "--silent", "--assume-old=.venv/.installed", *arguments]
    done = subprocess.run(line, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_papermill(arguments):
    papermill([*arguments, "--prepare-only"], standalone_mode=False)
    notebook = nbformat.read(arguments[1], 4)
    (added,) = tagged(notebook, "injected-parameters")
    given = {}
    exec(added.source, {}, given)
    assert given and given.keys() <= declared(notebook).keys()
    validate(given)


def check_benchmarks(jobs):
    """By their source, since the benchmarks import peers that the tests do not install."""
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "benchmarks").glob("*.py"))
    for job in jobs:
        assert f"\ndef {job}(" in source, f"There is no benchmark {job!r}."


def check_names(program, arguments):
    folder = ROOT / "tests" / "r" if program == "Rscript" else ROOT
    extras = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
    for word in arguments:
        if word.endswith((".py", ".ipynb", ".txt", ".R", ".csv")):
            assert (folder / word).is_file(), f"There is no file {word!r}."
        if extra := re.fullmatch(r"\.\[(\w+)\]", word):
            assert extra[1] in extras, f"There is no extra {extra[1]!r}."


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_in(read(page))])
def test_the_blocks_of_a_page_run_and_print_what_it_shows(page, reader):
    reader.follow(read(page))


def test_the_commands_within_sentences_run(reader):
    spans = {span for page in PAGES for span in spans_in(read(page))}
    commands = sorted(span for span in spans if span.startswith(("make ", "pip install ")))
    assert 'make benchmark ARGS="accuracy"' in commands
    for command in commands:
        if "=" in command or command.startswith("pip"):
            reader.type_in(command.replace("NN_name", "01_metrics"))  # it stands for a new chapter
        else:  # the recipes of `make lint` and `make lock` are no examples
            recipe_of(shlex.split(command)[1:])


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("ruby", "puts 1", "No test follows a block"),
        ("", "r2rmse compare", "No test follows a block"),
        ("bash", "cat sold.csv", "No test follows the command"),
        ("bash", "make bok", "No rule"),
        ("bash", 'make book ARGS="--sed 7"', "no build option"),
        ("bash", 'make benchmark ARGS="acuracy"', "no benchmark"),
        ("bash", "r2rmse build --data houses.xlsx --target cost", "no column"),
        ("bash", "r2rmse sweep --vary top=1,2", "no parameter to vary"),
        ("bash", "r2rmse census --only MASS/nothing", "no table"),
        ("bash", 'pip install ".[nothing]"', "no extra"),
        ("text", "0.5", "another output"),
    ],
)
def test_a_wrong_or_untested_block_fails(language, text, complaint, reader):
    with pytest.raises((AssertionError, pytest.fail.Exception), match=complaint):
        reader.follow(f"```{language}\n{text}\n```\n")
