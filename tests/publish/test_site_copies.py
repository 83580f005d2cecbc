"""Taking a chapter away: as a notebook, or on paper."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

#: Records, as the page goes to the printer, how light the ink of each kind of content is: 0 is black, and 255 white.
WATCH_THE_INK = """kinds => addEventListener("beforeprint", () => {
    const lightness = (each) => {
        const [red, green, blue] = getComputedStyle(each).color.match(/[\\d.]+/g);
        return 0.21 * red + 0.72 * green + 0.07 * blue;
    };
    const shown = (kind) => [...document.querySelectorAll(`article ${kind}`)].filter(each => each.checkVisibility());
    window.ink = Object.fromEntries(kinds.map(kind => [kind, shown(kind).map(lightness)]));
    window.filters = shown("figure img").map(each => getComputedStyle(each).filter);
})"""


@pytest.fixture
def served(book):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=book / "html"))
    Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("from_disk", [True, False], ids=["from disk", "over HTTP"])
def test_a_chapter_downloads_as_the_notebook_that_was_built(browser, book, served, from_disk):
    root = (book / "html").as_uri() if from_disk else served
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{root}/notebooks/04_one_split.html")
        page.get_by_role("button", name="Download this page").click()
        with page.expect_download() as started:
            page.get_by_role("link", name=".ipynb").click()
        download = started.value
        assert download.suggested_filename == "04_one_split.ipynb"
        assert download.path().read_bytes() == (book / "notebooks" / "04_one_split.ipynb").read_bytes()
        assert context.pages == [page] and page.url.endswith("04_one_split.html")


def test_every_source_has_a_script_that_holds_it(book):
    sources = [path for path in (book / "html" / "_sources").rglob("*") if path.suffix in (".ipynb", ".md")]
    assert len(sources) > 30
    for source in sources:
        script = source.with_name(f"{source.name}.js").read_text()
        assert json.loads(script[script.index("(") + 1 : script.rindex(")")]).encode() == source.read_bytes()


@pytest.mark.parametrize("chosen_by", ["system", "button"])
def test_a_dark_page_prints_in_dark_ink(visit, book, chosen_by):
    scheme = "dark" if chosen_by == "system" else "light"
    page = visit(book / "html" / "notebooks" / "01_metrics.html", color_scheme=scheme)
    if chosen_by == "button":
        page.evaluate("localStorage.setItem('mode', 'dark')")
        page.reload()
        page.evaluate("MathJax.startup.promise")
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    page.evaluate(WATCH_THE_INK, ["h1", "p", "a.reference", "pre span", "td", "th", "mjx-container", "figcaption"])
    assert page.pdf().startswith(b"%PDF")
    for kind, lightness in page.evaluate("ink").items():
        assert lightness and max(lightness) < 128, kind
    assert set(page.evaluate("filters")) == {"none"}
    page.wait_for_function("document.documentElement.dataset.theme == 'dark'")
