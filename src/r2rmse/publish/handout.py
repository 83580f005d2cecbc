"""`r2rmse handout`: the chapters without solutions or outputs, and a key for the teacher."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from r2rmse.analysis.checks import checked_study, require_feasible
from r2rmse.analysis.study import Study
from r2rmse.analysis.subgroups import subgroup_columns
from r2rmse.data.sources import checksum
from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array
from r2rmse.parameters import Parameters
from r2rmse.publish.build import require_unchanged
from r2rmse.publish.execute import execute, sources
from r2rmse.publish.folders import require_free, write_all_or_none
from r2rmse.publish.parameter_cell import show_parameters, show_version, tagged
from r2rmse.publish.privacy import publishable, tell_the_author
from r2rmse.report.exercises import Replies, packed, seal
from r2rmse.report.export import to_csv

_EXERCISE = re.compile(r"\*\*Exercise (\d+\.\d+)")
_STUB = """answer = ...  # your answer, or code that computes it
check("{}", answer)"""
_CHECKS = """# Run this cell before the exercises. It makes `check`.
from r2rmse.notebook import checker

check = checker("{}")"""
_BOOK_LINK = re.compile(r"\[([^\]]+)\]\((?:\.\./book/|00_|appendix_)[^)]*\)")


def exercise_in(question: str) -> str:
    """The number of the exercise that a cell sets."""
    (exercise,) = _EXERCISE.findall(question)
    return exercise


def replies_for(exercise: str, solution: Mapping[str, Any]) -> Replies:
    """The check of an exercise, from the metadata that `solved` left in its solution."""
    return seal(exercise, solution["answer"], dict(solution["mistakes"]))


def _for_student(notebook: NotebookNode) -> list[str]:
    """Turn an executed notebook into the student's copy, in place. Returns its part of the key."""
    key, sealed = [], {}
    solutions = tagged(notebook, "solution")
    for question, cell in pairwise(notebook.cells):
        if cell in solutions:
            exercise = exercise_in(question.source)
            result = cell.outputs[-1]
            key += [question.source, f"```python\n{cell.source}\n```", result.data["text/markdown"]]
            sealed[exercise] = replies_for(exercise, result.metadata.r2rmse)
            cell.source = _STUB.format(exercise)
            cell.metadata = NotebookNode()
    checks = nbformat.v4.new_code_cell(_CHECKS.format(packed(sealed)), id="checks")
    checks.metadata.jupyter = {"source_hidden": True}
    setup = tagged(notebook, "setup")[-1]
    notebook.cells.insert(notebook.cells.index(setup) + 1, checks)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        else:  # pages of the book that the handout lacks
            cell.source = _BOOK_LINK.sub(r"\1", cell.source)
    return key


def _copy_of_table(study: Study, file: Path, stand_in: dict[str, Array]) -> tuple[str, bytes]:
    """The name and contents of a file with only the columns in use."""
    wanted = {*study.prepared.table.columns, *subgroup_columns(study), study.split.column}
    table = study.source[[name for name in study.source if name in wanted]]
    table[study.target] = study.as_read.table[study.target]  # a labelled scale would come back as words
    table = table.assign(**stand_in)
    table.attrs = {}
    if file.suffix.lower() == ".csv":
        text = table.to_csv(index=False, lineterminator="\n")
        if text == to_csv(table):  # it holds nothing that a spreadsheet would run
            return file.name, text.encode()
    return f"{file.stem}.parquet", table.to_parquet(index=False)  # this keeps types and the order of levels


def _table_for_students(study: Study, folder: Path) -> tuple[Parameters, dict[Path, bytes]]:
    """The parameters that the students' notebooks show, and the file, if any, that goes with them."""
    parameters = publishable(study)
    file = parameters.file
    if file is None:
        return parameters, {}
    if file.resolve().is_relative_to(folder.resolve()):
        is_all_in_use = study.source.shape[1] == study.prepared.table.shape[1] and not study.prepared.notes
        if is_all_in_use and file.resolve().parent == folder.resolve():
            return parameters, {}  # it is already beside the notebooks
        raise InputError(f"{file.name} lies in {folder}, so all of it would be handed out. Move it out of that folder.")
    stand_in = study.split.stand_in(study.as_read)
    name, content = _copy_of_table(study, file, stand_in)
    categorical = [each for each in parameters.categorical if each not in stand_in]
    parameters = parameters.changed(
        data=name, categorical=categorical, decimal=None, delimiter=None, encoding=None, sheet=None
    )
    return parameters, {folder / name: content}


def handout(parameters: Parameters, folder: Path, key: Path | None = None, jobs: int | None = None) -> list[Path]:
    """Write the student's folder and, outside it, the key. No file is replaced, and a failure leaves none."""
    study = checked_study(parameters)
    require_feasible(study)
    key = key or folder.resolve().with_name(f"{folder.resolve().name}-key.md")
    if key.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The key would be handed out with the notebooks. Give {option('key')} a path outside them.")
    chapters = {name: notebook for name, notebook in sources().items() if tagged(notebook, "solution")}
    data_checksum = checksum(parameters.data)
    shown, files = _table_for_students(study, folder)

    def require_room() -> None:
        require_free(folder, [*(f"{name}.ipynb" for name in chapters), *(path.name for path in files)])
        require_free(key.parent, [key.name])

    require_room()
    tell_the_author(study)
    notebooks = execute(chapters, publishable(study), jobs)
    require_unchanged(parameters, data_checksum)
    require_room()
    lines = [f"# Answer key for seed {parameters.seed}"]
    for name, notebook in notebooks.items():
        lines += [f"## {name}", *_for_student(notebook)]
        show_parameters(notebook, shown)
        show_version(notebook)
        files[folder / f"{name}.ipynb"] = f"{nbformat.writes(notebook)}\n".encode()
    files[key] = ("\n\n".join(lines) + "\n").encode()
    write_all_or_none(files)
    return [folder, key]
