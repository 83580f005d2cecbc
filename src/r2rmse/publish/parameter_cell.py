"""A notebook's one parameters cell: what it declares, and writing a run's values into it."""

import ast
import json
import os
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution
from typing import Any

from nbformat import NotebookNode

from r2rmse.locations import NAMED_TABLES, SOURCES
from r2rmse.parameters import Parameters


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    """The cells that carry a tag."""
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def declared(notebook: NotebookNode) -> dict[str, Any]:
    """The names and values in a notebook's parameters cell."""
    (cell,) = tagged(notebook, "parameters")
    lines = [line for line in ast.parse(cell.source).body if isinstance(line, ast.Assign)]
    return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines}


def changes(notebook: NotebookNode, parameters: Parameters) -> dict[str, Any]:
    """The values that differ from the notebook's own."""
    values = parameters.model_dump(mode="json")
    return {name: values[name] for name, own in declared(notebook).items() if values[name] != own}


def show_parameters(notebook: NotebookNode, parameters: Parameters) -> None:
    """Write these values into the parameters cell. A file goes by its name alone, never its folder."""
    if file := parameters.file:
        parameters = parameters.changed(data=f"./{file.name}" if file.name in NAMED_TABLES else file.name)
    changed = changes(notebook, parameters)
    (cell,) = tagged(notebook, "parameters")
    lines = []
    for line in cell.source.split("\n"):
        name = line.partition(" = ")[0]
        lines.append(f"{name} = {changed[name]!r}" if name in changed else line)
    cell.source = "\n".join(lines)


@cache
def _commit() -> str | None:
    """The commit of the running code, if it is a checkout or pip took it from one."""
    if (SOURCES / ".git").exists():
        with suppress(OSError):  # a machine without git
            done = subprocess.run(["git", "rev-parse", "HEAD"], cwd=SOURCES, capture_output=True, text=True)
            return done.stdout.strip() or None
    origin = json.loads(distribution("r2rmse").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def how_to_install() -> list[str]:
    """Lines that tell a reader how to get the version that is running."""
    version, commit = distribution("r2rmse").version, _commit()
    repository = os.environ.get("R2RMSE_REPOSITORY_URL")
    made_by = f"This notebook needs r2rmse {version}, which made it."
    if repository and commit:
        return [f"{made_by} To install it:", f'  pip install "r2rmse @ git+{repository}@{commit}"']
    if commit:
        return [made_by, "To install it, in a clone of the project:", f"  git checkout {commit}", "  pip install ."]
    return [made_by, "To install it, in the folder of that version's source:", "  pip install ."]


def show_version(notebook: NotebookNode, tag: str = "parameters") -> None:
    """Say how to install this version, under the first line of the cell with this tag."""
    (cell,) = tagged(notebook, tag)
    first, *rest = cell.source.split("\n")
    comments = [f"# {line}" for line in how_to_install()]
    cell.source = "\n".join([first, *comments, *rest])
