"""Run a chapter in this process, without drawing, and keep its variables and all that it says."""

import importlib
import sys
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import IPython.display
import pytest

from r2rmse.publish.execute import sources
from r2rmse.publish.handout import exercise_in, replies_for
from r2rmse.publish.parameter_cell import declared
from r2rmse.report import figures
from r2rmse.report.exercises import RIGHT, feedback

QUICK = {"repeats": 6, "trials": 10, "simulations": 10, "field_size": 20, "draws": 500}
#: The seeds of two students, whose handouts the checks are tested on.
SEEDS = (101, 102)


@dataclass(frozen=True)
class Run:
    names: SimpleNamespace  #: the notebook's variables after its last cell
    text: str  #: its prose, tables and captions, in order
    solutions: dict  #: what `solved` recorded, by exercise

    def feedback(self, exercise, answer):
        """What a handout's `check` would say."""
        return feedback(exercise, answer, replies_for(exercise, self.solutions[exercise]))

    def marks(self, exercise, right, wrong, hint):
        """Assert that one answer passes, and that the other gets a reply with these words."""
        assert self.feedback(exercise, right) == RIGHT, (exercise, right, self.solutions[exercise])
        assert hint in self.feedback(exercise, wrong), (exercise, wrong, self.solutions[exercise])


def _listen(patch, shown):
    """Make every module of ours display into a list."""

    def display(data, raw, metadata=None):
        shown.append((data, (metadata or {}).get("r2rmse", {})))

    for name in ("prose", "figures", "explorer", "lookup"):
        importlib.import_module(f"r2rmse.report.{name}")
    for name, module in list(sys.modules.items()):
        if name.startswith("r2rmse.") and getattr(module, "display", None) is IPython.display.display:
            patch.setattr(module, "display", display)


def run_notebook(notebook, values, draw=False):
    """Run a notebook under those of the values that it declares."""
    namespace, said, solutions, shown = {}, [], {}, []
    with pytest.MonkeyPatch.context() as patch:
        _listen(patch, shown)
        if not draw:
            patch.setattr(figures, "_drawn", lambda *arguments, **options: b"")
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                said.append(question := cell.source)
                continue
            exec(compile(cell.source, f"cell {cell.id}", "exec"), namespace)
            if "parameters" in cell.metadata.get("tags", []):
                namespace |= {name: values[name] for name in declared(notebook) if name in values}
            for data, ours in shown:
                if "alt" not in ours:
                    said.append(data.get("text/markdown") or data.get("text/plain", ""))
                if "answer" in ours:
                    solutions[exercise_in(question)] = ours
            shown.clear()
    return Run(SimpleNamespace(**namespace), "\n\n".join(said), solutions)


@cache
def run(name, **values):
    """A quick run of a chapter. Runs are shared between tests, so change nothing in one."""
    return run_notebook(sources()[name], QUICK | values)
