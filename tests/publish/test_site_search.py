"""Search, in a real browser, with the book opened from disk."""

import re

import pytest
from bs4 import BeautifulSoup

from r2rmse.publish.search import BookEnglish

FINISHED = "p.search-summary:has-text('Search finished')"


@pytest.fixture(scope="module")
def texts(book):
    """What each page says, by its name in the index."""
    html, found = book / "html", {}
    for path in [*html.glob("notebooks/*.html"), *html.glob("book/**/*.html")]:
        article = BeautifulSoup(path.read_bytes(), "html.parser").select_one("article.bd-article")
        for unindexed in article.select(".explorer, .caption-number"):
            unindexed.decompose()
        found[path.relative_to(html).with_suffix("").as_posix()] = article.get_text(" ")
    return found


def search(visit, book, query):
    page = visit(book / "html" / "search.html")
    page.locator(".bd-search-container input[name=q]").fill(query)
    page.keyboard.press("Enter")
    page.wait_for_selector(FINISHED)
    return page


@pytest.mark.parametrize(
    ("query", "written"),
    [("one-SE", "one-SE"), ("leave-one-out", "leave-one-out"), ("k-fold", "k-fold"), ("R²", "R²"), ("r2", "R²")],
)
def test_search_finds_every_page_that_has_a_term(visit, book, texts, query, written):
    links = (
        search(visit, book, query).locator("ul.search a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    )
    found = {link.split("/html/")[-1].split(".html")[0] for link in links}
    expected = {name for name, text in texts.items() if re.search(rf"(?i)(?<![\w-]){written}(?![\w-])", text)}
    assert expected and expected <= found
    assert "-" not in query or len(found) < len(texts)


def test_a_query_and_the_index_agree_on_every_term_in_the_book(visit, book, texts):
    terms = sorted({term for text in texts.values() for term in re.findall(r"[^\W\d_]\w*(?:-\w+)*", text)})
    page = visit(book / "html" / "search.html")
    asked = page.evaluate("all => all.map(term => new Stemmer().stemWord(splitQuery(term)[0].toLowerCase()))", terms)
    english = BookEnglish({})
    assert len(terms) > 1000 and asked == [english.stem(english.split(term)[-1]) for term in terms]


@pytest.mark.parametrize(("query", "hit"), [("one-SE", "one[-_]s"), ("R²", "r[²2]"), ("the shrinking", "shrink")])
def test_the_page_that_a_result_opens_shows_its_hits(visit, book, query, hit):
    page = search(visit, book, query)
    page.evaluate("localStorage.clear()")  # as in a browser that gives each file its own storage
    page.locator("ul.search a:not([href*='#'])").first.click()
    page.wait_for_url("**/*highlight=*")
    page.evaluate("window.MathJax?.startup?.promise")
    hits = page.locator("article .highlighted")
    assert hits.count() and all(re.search(hit, text.lower()) for text in hits.all_text_contents())
    assert hits.first.evaluate("each => getComputedStyle(each).backgroundColor") != "rgba(0, 0, 0, 0)"
    page.wait_for_function(
        """[...document.querySelectorAll('article .highlighted')].some(each =>
        each.checkVisibility() && (top => 0 <= top && top < innerHeight)(each.getBoundingClientRect().top))"""
    )
    assert page.locator("article .math").count() == page.locator("article .math mjx-container").count()
    page.keyboard.press("Escape")
    assert not hits.count()


def test_a_query_stays_text(visit, book):
    page = visit(book / "html" / "book" / "faq.html", "?highlight=%3Cb%3E(RMSE*")
    assert "RMSE" in page.locator("article .highlighted").all_text_contents()
    assert not page.locator("article b").count()
