"""Citations, and the licence in the footer."""

import re

import pytest
from bs4 import BeautifulSoup
from pybtex.database import parse_file

from r2rmse.locations import SOURCES

ENTRIES = {key: entry for path in SOURCES.glob("book/*.bib") for key, entry in parse_file(path).entries.items()}
#: "Stone (1977)", "Duan's (1983)", "Shao, 1993" or "and others, 2017", but not "NHANES, 2017-2018".
CITATION = re.compile(r"\b(?:[A-Z][a-zà-ÿ]\w+(?:['’]s)?|others|al\.)(?:,\s|\s\()(?:19|20)\d\d(?![\w–-]|[.,]\d)")


def unlinked(article):
    for other in article.select("a[href*='bibliography.html#'], pre, code, script, table.dataframe"):
        other.replace_with("|")
    return CITATION.findall(article.get_text())


@pytest.fixture
def articles(book):
    paths = [*book.glob("html/notebooks/*.html"), *book.glob("html/book/**/*.html")]
    soups = {path.stem: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}
    return {name: soup.select_one("article.bd-article") for name, soup in soups.items() if name != "bibliography"}


@pytest.mark.parametrize(
    "text",
    ["Stone (1977)", "(Shao, 1993)", "Duan’s (1983)", "<a href='bibliography.html'>Roberts and others, 2017</a>"],
)
def test_an_unlinked_citation_is_noticed(text):
    assert unlinked(BeautifulSoup(f"<p>See {text}.</p>", "html.parser"))


def test_no_citation_is_left_unlinked(articles):
    assert not [(name, citation) for name, article in articles.items() for citation in unlinked(article)]


def test_each_citation_leads_to_the_work_that_it_names(articles):
    links = [link for article in articles.values() for link in article.select("a[href*='bibliography.html#']")]
    dated = [link for link in links if CITATION.search(link.get_text())]
    assert len(dated) >= 10
    for link in dated:
        entry = ENTRIES[link["href"].split("#")[1]]
        assert entry.persons["author"][0].last_names[0] in link.get_text(), link
        assert entry.fields["year"] in link.get_text(), link


def test_a_citation_opens_its_entry_and_every_entry_has_its_note(visit, book):
    page = visit(book / "html" / "notebooks" / "11_is_the_winner_better.html")
    page.locator("a[href$='#nadeau2003']").first.click()
    page.wait_for_url("**/bibliography.html#nadeau2003")
    entry = page.locator(":target")
    assert entry.inner_text().startswith("Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error.")
    assert entry.get_by_role("link").get_attribute("href") == "https://doi.org/10.1023/A%3A1024068626366"
    assert {"mccaffrey", "rchapter"} < ENTRIES.keys()
    for key, work in ENTRIES.items():
        shown = page.locator(f"li#{key}").inner_text().replace("’", "'")
        assert work.fields["title"] in shown and work.fields.get("note", "") in shown


@pytest.mark.parametrize("name", ["notebooks/00_introduction", "book/guide/limits"])
def test_the_footer_gives_the_licences(visit, book, name):
    footer = visit(book / "html" / f"{name}.html").locator(".bd-footer-content")
    assert footer.get_by_role("link", name="CC BY 4.0").is_visible()
    assert footer.get_by_role("link", name="MIT licence").is_visible()
