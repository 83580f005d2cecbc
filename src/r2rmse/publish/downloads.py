"""A Sphinx extension: each page's source as a script, which book/_static/download.js saves as a file.

A page that is opened from disk may not fetch a file, nor ask the browser to save one, but it may load a script.
"""

import json
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx


def _write_scripts(app: Sphinx, error: Exception | None) -> None:
    if error is not None or app.builder.format != "html":
        return
    for page in app.env.found_docs:
        source = Path(app.outdir, "_sources", app.env.doc2path(page, base=False))
        text = source.read_bytes().decode()  # read_text would change the line ends
        script = f"document.currentScript.save({json.dumps(text)});\n"
        source.with_name(f"{source.name}.js").write_text(script, encoding="ascii")


def setup(app: Sphinx) -> dict[str, Any]:
    """Sphinx's entry point."""
    app.connect("build-finished", _write_scripts)
    return {"parallel_read_safe": True}
