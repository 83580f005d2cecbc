"""Run notebooks with papermill, several at a time."""

import logging
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import yaml
from joblib import cpu_count
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbformat import NotebookNode

from r2rmse.console import bar
from r2rmse.data.nhanes import cdc_folder
from r2rmse.errors import OUT_OF_MEMORY, RunError
from r2rmse.locations import SOURCES
from r2rmse.parameters import Parameters
from r2rmse.publish.parameter_cell import changes, show_parameters, tagged

APPENDIX = "appendix_replication"
PLAIN = "appendix_plain"
_CLEAR = "get_ipython().reset(new_session=False); from r2rmse.publish.in_kernel import tidy_up; tidy_up(); del tidy_up"
#: The notebooks of one line share a kernel, and so their results. The first two lines need most memory, which a fresh
#: kernel has. The longest come next, so that the kernels end together.
_TURNS = (
    ("12_beyond_least_squares",),
    ("02_prepare", "04_one_split", "09_every_formula"),
    ("10_tournament",),
    ("03_formulas_and_folds", "05_adjusted_r2_vs_rmse", "07_showdown"),
    ("08_what_the_scatter_hides", "11_is_the_winner_better"),
    ("14_census", "00_introduction"),
)
_KERNEL_SETTINGS = {
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    # glibc then reuses the memory of small arrays, and gives that of a long table's columns back to the system.
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}


def sources() -> dict[str, NotebookNode]:
    """The notebooks in the table of contents, by name, as they are stored."""
    toc = yaml.safe_load((SOURCES / "_toc.yml").read_bytes())
    files = [toc["root"], *(chapter["file"] for part in toc["parts"] for chapter in part["chapters"])]
    paths = [SOURCES / f"{file}.ipynb" for file in files if file.startswith("notebooks/")]
    return {path.stem: nbformat.read(path, 4) for path in paths}


def _turns(names: Collection[str]) -> list[list[str]]:
    """The notebooks that a kernel takes at one time, in the order in which they are handed out."""
    turns = [[name for name in turn if name in names] for turn in _TURNS]
    others = [[name] for name in reversed(list(names)) if not any(name in turn for turn in _TURNS)]
    return [turn for turn in turns + others if turn]


def _cause(error: Exception) -> str:
    """Why a notebook failed."""
    name = getattr(error, "ename", "")
    if "MemoryError" in name:
        return f"{OUT_OF_MEMORY} Each notebook that runs at once holds a copy, so also try --jobs 1."
    return f"{name}: {getattr(error, 'evalue', '')}".strip() if name else str(error).strip()


def _without_run_details(notebook: NotebookNode) -> NotebookNode:
    """Drop the times, paths and versions that a run leaves in the metadata."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for key in ("papermill", "execution", *(() if cell.metadata.get("tags") else ("tags",))):
            cell.metadata.pop(key, None)
        for output in [each for each in cell.get("outputs", []) if each.get("name") == "stderr"]:
            print(f"A notebook warned: {output.text.strip()}", file=sys.stderr)  # warnings quote local paths
            cell.outputs.remove(output)
    return notebook


class _Client(AsyncKernelClient):
    """A connection that is made once. papermill asks for one per notebook, and each new one idles for 0.2 s."""

    is_connected = False

    def start_channels(self, *args: Any, **options: Any) -> None:
        if not self.is_connected:
            super().start_channels(*args, **options)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        if not self.is_connected:
            await super().wait_for_ready(timeout)
            self.is_connected = True


class _Kernel(KernelManager):
    """A kernel of the running interpreter, whatever kernelspecs the user has, that serves many notebooks.

    Importing pandas and plotnine takes as long as most chapters do, so it is done once per worker.
    """

    def __init__(self) -> None:
        super().__init__(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.client_factory = _Client
        self._client: Any = None

    def client(self, **options: Any) -> Any:
        if self._client is None:
            self._client = super().client(**options)
        return self._client

    def close(self) -> None:
        """Close the connection, and leave the kernel running. Call it from the thread that ran the notebooks."""
        if self._client is not None:
            self._client.stop_channels()

    def run(self, notebook: NotebookNode, values: dict[str, Any], after_cell: Callable[..., None]) -> NotebookNode:
        """Execute a notebook, then clear its variables so that the next one starts afresh."""
        notebook.cells.append(nbformat.v4.new_code_cell(_CLEAR))
        try:
            done = papermill.execute_notebook(
                notebook,
                None,
                values,
                km=self,
                progress_bar=False,
                request_save_on_cell_execute=False,
                on_cell_executed=after_cell,
            )
        finally:
            notebook.cells.pop()
        if not done.cells.pop().execution_count:  # papermill takes sys.exit() for success
            raise RunError("a cell ended the run early with sys.exit()")
        for cell in tagged(done, "injected-parameters"):  # it would override any edit to the notebook's own
            done.cells.remove(cell)
        for number, cell in enumerate((cell for cell in done.cells if cell.cell_type == "code"), 1):
            for each in (cell, *cell.outputs):
                if "execution_count" in each:
                    each.execution_count = number
        return _without_run_details(done)


def processes(jobs: int | None) -> int:
    """As many as were asked for, or else one for each core, up to four."""
    return jobs or min(cpu_count(), 4)


def execute(
    notebooks: Mapping[str, NotebookNode],
    parameters: Parameters,
    jobs: int | None = None,
    environment: Mapping[str, str] = {},
    meanwhile: Callable[[], object] = lambda: None,
) -> dict[str, NotebookNode]:
    """Executed copies of the notebooks. No kernel outlives the call, however it ends."""
    for name in ("papermill", "papermill.translators", "traitlets"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    if parameters.file:  # read where it lies, so that no copy can be left behind
        parameters = parameters.changed(data=parameters.file.absolute())
    waiting: queue.SimpleQueue[list[str]] = queue.SimpleQueue()
    for turn in _turns(notebooks):
        waiting.put(turn)
    kernels = [_Kernel() for _ in range(min(processes(jobs), waiting.qsize()))]
    done: dict[str, NotebookNode] = {}
    running: dict[_Kernel, str] = {}
    stopping = threading.Event()
    cells = [cell.id for notebook in notebooks.values() for cell in notebook.cells if cell.cell_type == "code"]

    def count(cell: NotebookNode, **details: object) -> None:
        if cell.id in cells:  # a run adds cells of its own
            shown.update()

    def run(kernel: _Kernel, name: str) -> None:
        running[kernel] = name
        shown.set_postfix_str(", ".join(list(running.values())))
        try:
            done[name] = kernel.run(notebooks[name], changes(notebooks[name], parameters), count)
        except Exception as error:
            raise RunError(f"The notebook {name} failed. {_cause(error)}") from error
        show_parameters(done[name], parameters)
        del running[kernel]

    def serve(kernel: _Kernel) -> None:
        with suppress(queue.Empty), closing(kernel):
            while True:
                for name in waiting.get_nowait():
                    if stopping.is_set():  # papermill would start the kernel again
                        return
                    run(kernel, name)

    with (
        tempfile.TemporaryDirectory() as folder,
        bar("Notebooks", len(cells), delay=0) as shown,
        ThreadPoolExecutor(len(kernels)) as pool,
    ):
        places = {"IPYTHONDIR": str(Path(folder, ".ipython")), "R2RMSE_DATA_DIR": str(cdc_folder())}
        variables = {**os.environ, **_KERNEL_SETTINGS, **places, **environment}
        try:
            for kernel in kernels:
                kernel.start_kernel(cwd=folder, env=variables, stdout=sys.__stderr__, stderr=subprocess.DEVNULL)
            workers = {pool.submit(serve, kernel) for kernel in kernels}
            meanwhile()
            while workers:
                ended, workers = wait(workers, timeout=1, return_when=FIRST_EXCEPTION)
                for worker in ended:
                    worker.result()
                shown.refresh()  # the clock runs on through a long cell
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f" in {', '.join(list(running.values())) or 'start-up'}; nothing was written"
            ) from None
        finally:
            stopping.set()
            for kernel in kernels:
                if kernel.has_kernel:
                    kernel.shutdown_kernel(now=True)
    return {name: done[name] for name in notebooks}
