"""`r2rmse build`: check the input, run the notebooks, render the book."""

import gc
import io
import json
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from r2rmse.analysis.checks import checked_study, require_feasible
from r2rmse.analysis.opening import forget
from r2rmse.analysis.study import Study
from r2rmse.data import nhanes
from r2rmse.data.sources import checksum
from r2rmse.errors import RunError
from r2rmse.locations import SOURCES
from r2rmse.parameters import BUILDING, RUN_FORMAT, Parameters
from r2rmse.publish.execute import APPENDIX, PLAIN, execute, processes, sources
from r2rmse.publish.folders import staged
from r2rmse.publish.parameter_cell import show_version, tagged
from r2rmse.publish.privacy import drop_figure_data, publishable, tell_the_author
from r2rmse.report.export import RESULTS_VARIABLE

PACKAGES = ("r2rmse", "numpy", "pandas", "scipy", "statsmodels", "plotnine", "papermill", "jupyter-book")


def run_record(study: Study, data_checksum: str, out: Path) -> str:
    """The text of run.json. The path of a data file is relative to it."""
    parameters, split = study.parameters, study.split
    values = parameters.model_dump(mode="json", include=set(BUILDING))
    if parameters.file:
        try:
            values["data"] = Path(os.path.relpath(parameters.file.absolute(), out.resolve())).as_posix()
        except ValueError:  # no relative path leads from one Windows drive to another
            values["data"] = parameters.file.absolute().as_posix()
    versions = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
    record = {
        "format": RUN_FORMAT,
        "parameters": values,
        "split": {"kind": split.kind, "column": split.column},
        "gaps": "keep" if parameters.keeps_gaps else "drop",
        "data_sha256": data_checksum,
        "versions": versions,
    }
    return json.dumps(record, indent=2) + "\n"


def require_unchanged(parameters: Parameters, before: str) -> None:
    """Each kernel reads the file for itself, so all must have found the same one."""
    if checksum(parameters.data) != before:
        raise RunError("The data changed while the notebooks ran, so nothing was written. Run the command again.")


def runnable(notebooks: Mapping[str, NotebookNode]) -> dict[str, NotebookNode]:
    """All but the replication, which runs only where CDC's files are already at hand."""
    return {name: each for name, each in notebooks.items() if name != APPENDIX or nhanes.cdc_files_at_hand()}


def write_notebooks(notebooks: Mapping[str, NotebookNode], folder: Path) -> None:
    """Save each as NAME.ipynb."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, notebook in notebooks.items():
        nbformat.write(notebook, folder / f"{name}.ipynb")


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Sphinx makes millions of nodes that live to the end, and searching them for garbage takes a tenth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def render(notebooks: Mapping[str, NotebookNode], html: Path, jobs: int = 1) -> None:
    """Build the site from a copy of the sources, with warnings as errors."""
    from jupyter_book.sphinx import build_sphinx

    with tempfile.TemporaryDirectory() as name:
        root, log = Path(name).resolve(), io.StringIO()
        shutil.copytree(SOURCES / "book", root / "book")
        for file in ("_config.yml", "_toc.yml"):
            shutil.copyfile(SOURCES / file, root / file)
        (root / "data").mkdir()
        shutil.copyfile(nhanes.BUNDLED, root / "data" / nhanes.BUNDLED.name)  # the plain page offers it
        write_notebooks(notebooks, root / "notebooks")
        with redirect_stdout(io.StringIO()), redirect_stderr(log):
            status = build_sphinx(
                root,
                root / "_build" / "html",
                noconfig=True,
                path_config=root / "_config.yml",
                confoverrides={"external_toc_path": str(root / "_toc.yml"), "latex_individualpages": False},
                warningiserror=True,
                keep_going=True,
                quiet=True,
                jobs=jobs + 1 if jobs > 1 else 1,  # Sphinx counts this process, which mostly waits
            )
        if isinstance(status, KeyboardInterrupt):
            raise KeyboardInterrupt(" while rendering; nothing was written")
        if status:
            raise RunError(f"The book could not be rendered. {log.getvalue().replace(f'{root}{os.sep}', '')}")
        shutil.move(root / "_build" / "html", html)


def build(parameters: Parameters, out: Path, jobs: int | None = None) -> Path:
    """Write the book into ``out``, and return its front page. On failure ``out`` is left as it was."""
    study = checked_study(parameters)
    require_feasible(study)
    published, data_checksum = publishable(study), checksum(parameters.data)
    record, notebooks = run_record(study, data_checksum, out), sources()
    expected = ["run.json", "html/index.html", *(f"notebooks/{name}.ipynb" for name in notebooks)]
    with staged(out, "build", expected) as stage:
        tell_the_author(study)
        del study  # the kernels need the memory
        forget()
        (stage / "results").mkdir()
        environment = {RESULTS_VARIABLE: str(stage / "results")}
        fresh = execute(runnable(notebooks), published, jobs, environment, lambda: import_module("jupyter_book.sphinx"))
        require_unchanged(parameters, data_checksum)
        if parameters.file:
            for notebook in fresh.values():
                drop_figure_data(notebook)
        if APPENDIX in fresh:
            (note,) = tagged(fresh[APPENDIX], "stored-run")
            note.source = "CDC's files were at hand, so this page was **computed afresh** for this build."
        else:
            print("The appendix shows its stored run: CDC's files are not at hand.", file=sys.stderr)
        notebooks |= fresh
        for name, notebook in notebooks.items():
            # The plain page's parameters cell is there to be pasted, and needs nothing installed.
            show_version(notebook, "setup" if name == PLAIN else "parameters")
        write_notebooks(notebooks, stage / "notebooks")
        render(notebooks, stage / "html", processes(jobs))
        (stage / "run.json").write_text(record, encoding="utf-8")
    return out / "html" / "index.html"
