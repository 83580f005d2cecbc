"""The Sphinx extension named in _config.yml: captions, folded code, and a site that works offline."""

import json
import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from r2rmse.publish import folders

MATHJAX = "tex-svg-full.js"
FOLD_LABELS = {
    "solution": "solution",
    "parameters": "parameters",
    "setup": "imports and set-up",
}


def _ours(output: dict[str, Any]) -> dict[str, Any]:
    return output.get("metadata", {}).get("r2rmse", {})


def _dress(cell: dict[str, Any]) -> None:
    """Turn a cell's tags and its outputs' metadata into the cell options that MyST-NB reads."""
    tags = cell["metadata"].setdefault("tags", [])
    what = next((FOLD_LABELS[tag] for tag in tags if tag in FOLD_LABELS), "code")
    options: dict[str, Any] = {"code_prompt_show": f"Show the {what}", "code_prompt_hide": f"Hide the {what}"}
    for output in list(cell["outputs"]):
        if "alt" in _ours(output):
            options["image"] = {"alt": _ours(output)["alt"]}
        elif "caption" in _ours(output):
            options["figure"] = {"caption": "".join(output["data"]["text/markdown"])}
            cell["outputs"].remove(output)
    cell["metadata"]["mystnb"] = options


def _read_notebook(app: Sphinx, name: str, source: list[str]) -> None:
    if name.startswith("notebooks/"):
        notebook = json.loads(source[0])
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                _dress(cell)
        source[0] = json.dumps(notebook)


def _configure(app: Sphinx, config: Any) -> None:
    """Link to the repository and to Binder, if the publisher has said where the repository is."""
    config.mathjax_path = MATHJAX
    url = os.environ.get("R2RMSE_REPOSITORY_URL", "")
    config.html_theme_options.update(
        repository_url=url,
        repository_branch=os.environ.get("R2RMSE_REPOSITORY_BRANCH", "main"),
        use_repository_button=bool(url),
        launch_buttons={"binderhub_url": "https://mybinder.org", "notebook_interface": "jupyterlab"} if url else {},
    )


def _allow_parallel_reading(app: Sphinx) -> None:
    """These two do not say that they allow it. Neither keeps anything from one page's reading to the next."""
    for name in app.extensions.keys() & {"sphinx_multitoc_numbering", "sphinx_jupyterbook_latex"}:
        app.extensions[name].parallel_read_safe = True


def _without_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object) -> None:
    """Jupyter Book always loads Thebe's set-up, twice, and the second copy is a script error."""
    for key in ("script_files", "css_files"):
        context[key][:] = [each for each in context[key] if "thebe" not in f"{each.filename}{each.attributes}".lower()]


def _folds_named_as_shown(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object) -> None:
    """MyST-NB gives every fold the same label, which a screen reader would say in place of "Show the solution"."""
    if "body" in context:
        context["body"] = context["body"].replace('<summary aria-label="Toggle hidden content">', "<summary>")


def _contents(app: Sphinx) -> dict[str, str | None]:
    html = Path(app.outdir)
    return {name: folders.checksum(html / name) for name in folders.files_in(html)}


def setup(app: Sphinx) -> dict[str, Any]:
    """Sphinx's entry point."""
    app.setup_extension("sphinx_multitoc_numbering")  # chapter numbers run on across parts
    before = _contents(app)

    def finish(app: Sphinx, error: Exception | None) -> None:
        if error is None and app.builder.format == "html":
            spec, html = find_spec("sphinx-mathjax-offline"), Path(app.outdir)
            assert spec and spec.origin
            shutil.copyfile(next(Path(spec.origin).parent.rglob(MATHJAX)), html / "_static" / MATHJAX)
            # Plain `jupyter-book build .` shares _build/html with `r2rmse build`, which must know these files.
            made = [f"{html.name}/{name}" for name, now in _contents(app).items() if before.get(name) != now]
            folders.record(html.parent, "build", made, keep=True)

    app.connect("config-inited", _configure)
    app.connect("builder-inited", _allow_parallel_reading)
    app.connect("source-read", _read_notebook)
    app.connect("html-page-context", _without_thebe, priority=900)
    app.connect("html-page-context", _folds_named_as_shown)
    app.connect("build-finished", finish, priority=900)
    return {"parallel_read_safe": True}
