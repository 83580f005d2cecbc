"""The built book in a real browser, opened from disk."""

from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup

EXPLORERS = ["04_one_split", "06_expected_distributions", "10_tournament"]


@pytest.fixture(scope="module")
def pages(book):
    return sorted(path for folder in ("notebooks", "book") for path in (book / "html" / folder).rglob("*.html"))


def test_every_link_resolves_and_every_figure_is_described(pages):
    soups = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in pages}
    figures = 0
    for path, soup in soups.items():
        for link in (urlsplit(each["href"]) for each in soup.select("a[href]")):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if not link.scheme:
                assert target.exists(), (path.name, link)
                assert not link.fragment or soups[target].find(id=unquote(link.fragment)), (path.name, link)
        for image in soup.select("article img"):
            assert len(image["alt"]) > 30 and image.find_parent("figure").figcaption, path.name
            figures += 1
    assert figures >= 35


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_pages_are_offline_typeset_accessible_and_fit(visit, pages, scheme, width):
    faults = []
    for path in pages:
        page = visit(path, color_scheme=scheme, viewport={"width": width, "height": 800})
        page.evaluate("document.querySelectorAll('article details').forEach(each => each.open = true)")
        page.evaluate("window.dispatchEvent(new Event('resize'))")
        page.wait_for_timeout(400)  # the theme makes wide blocks focusable after a pause
        assert page.evaluate("document.documentElement.dataset.theme") == scheme
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        assert page.evaluate("(each => each.scrollWidth <= each.clientWidth)(document.querySelector('article'))"), (
            path.name
        )
        assert page.locator("article .math").count() == page.locator("article .math mjx-container").count(), path.name
        assert not page.locator("[data-mjx-error]").count(), path.name
        found = Axe().run(page, context="article.bd-article", options={"preload": False}).response["violations"]
        faults += [
            (path.name, each["id"], each["nodes"][0]["html"][:150])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
    assert not faults


def test_the_front_page_and_search_work_from_disk(visit, book):
    page = visit(book / "html" / "search.html", "?q=tournament")
    page.wait_for_selector("ul.search a[href*='10_tournament']")
    page.goto((book / "html" / "index.html").as_uri())
    page.wait_for_url("**/00_introduction.html")
    assert "cross-validated RMSE" in page.locator("article.bd-article").inner_text()


@pytest.mark.parametrize("name", EXPLORERS)
def test_every_slider_moves_by_keyboard_and_has_a_fallback(visit, book, name):
    path = book / "html" / "notebooks" / f"{name}.html"
    page = visit(path)
    assert page.locator("script[src*='explorer.js']").count() == 1
    sliders, readout = page.locator(".explorer input").all(), page.locator(".explorer-readout")
    assert len(sliders) >= 2
    first = readout.inner_text()
    for slider in sliders:
        before = readout.inner_text(), page.locator(".explorer-panels").inner_html()
        slider.press("ArrowRight")
        assert readout.inner_text() != before[0] and page.locator(".explorer-panels").inner_html() != before[1]
    page = visit(path, java_script_enabled=False)
    assert page.locator(".explorer-fallback").is_visible() and page.locator(".explorer-readout").inner_text() == first


@pytest.mark.parametrize("name", EXPLORERS)
def test_an_explorer_agrees_with_its_sliders_after_back(visit, book, name):
    page = visit(book / "html" / "notebooks" / f"{name}.html")
    explorer, sliders = page.locator(".explorer"), page.locator(".explorer input")
    at_first = explorer.inner_html()
    for slider in sliders.all():
        slider.press("End")
    moved = explorer.inner_html()
    page.goto((book / "html" / "book" / "faq.html").as_uri())
    page.go_back()
    assert sliders.evaluate_all("all => all.every(each => each.value == each.max)") and moved != at_first
    page.wait_for_function("html => document.querySelector('.explorer').innerHTML == html", arg=moved)


def test_the_maps_explorer_marks_the_wins_that_are_not_clear(visit, book):
    worlds = pd.read_csv(book / "results" / "known_truth.csv")
    worlds["close"] = (worlds.behind > 1e-9) & (worlds.behind <= 2 * worlds.behind_se)
    page = visit(book / "html" / "notebooks" / "10_tournament.html")
    assert worlds.close.any()
    for key, pick in (("Home", min), ("End", max)):
        for slider in page.locator(".explorer input").all():
            slider.press(key)
        shown = (worlds.true_terms == pick(worlds.true_terms)) & (worlds.correlation == pick(worlds.correlation))
        is_unclear = worlds[shown].groupby(["signal", "rows"]).close.any().unstack()[::-1]
        tiles = page.locator(".explorer .tile + text").all_text_contents()
        assert [tile.endswith("?") for tile in tiles] == list(is_unclear.to_numpy().flat)


def test_the_census_can_be_looked_up_and_filtered(visit, book):
    path, census = book / "html" / "notebooks" / "14_census.html", pd.read_csv(book / "results" / "census.csv")
    page = visit(path)
    lines, readout = page.locator(".lookup tbody tr:visible"), page.locator(".lookup-readout")
    assert page.locator(".lookup-rows").evaluate("each => each.scrollWidth <= each.clientWidth")
    assert census.table.nunique() >= 100 and lines.count() == len(census)

    page.get_by_label("Training size").select_option("70%")
    page.get_by_label("At least so many rows").fill("2000")
    long = census[(census["size"] == "70%") & (census.rows >= 2000)]
    wins = (long["Repeated k-fold"] < 0.99999 * long["Adjusted R²"]).sum()
    assert lines.count() == len(long) and f"K-fold wins {wins}," in readout.inner_text()

    page.get_by_label("Table or target").fill(" islr/WAGE")
    wage = long.set_index("table").loc["ISLR/Wage"]
    assert lines.count() == 1 and f"{1 - wage.Blend / wage['Adjusted R²']:.1%}" in lines.inner_text()
    tuned_on = census.table[(census.half == "tuning") & census.table.isin(long.table)].iloc[0]
    page.get_by_label("Table or target").fill(f"{tuned_on}:")
    assert lines.inner_text().endswith("tuned on")
    page.goto((book / "html" / "book" / "faq.html").as_uri())
    page.go_back()
    page.wait_for_timeout(200)
    assert lines.count() == (1 if page.get_by_label("Table or target").input_value() else len(census))
    page.get_by_label("Table or target").fill("no such table")
    assert readout.inner_text() == "No table matches."
    assert visit(path, java_script_enabled=False).locator(".lookup tbody tr").count() == len(census)


def test_the_menu_opens_on_a_phone(visit, book):
    page = visit(book / "html" / "book" / "faq.html", viewport={"width": 390, "height": 800})
    page.locator("button.primary-toggle:visible").click()
    page.get_by_role("link", name="10. The tournament").click(timeout=5000)
    page.wait_for_url("**/10_tournament.html")


def test_the_curves_readout_is_right(visit, book):
    page = visit(book / "html" / "notebooks" / "06_expected_distributions.html")
    for slider in page.locator(".explorer input").all():
        slider.press("Home")
    adjusted = 1 - (30 * 0.5**2 / 50) * 29 / 28  # 30 rows, SS_tot 50, one term
    assert f"adjusted R² = {adjusted:.3f}" in page.locator(".explorer-readout").inner_text()


def test_a_chapter_folds_and_prints(visit, book):
    path = book / "html" / "notebooks" / "04_one_split.html"
    page = visit(path)
    solution = page.locator(".tag_solution").first
    assert not solution.get_by_text("Answer:").is_visible()
    solution.locator("summary").press("Enter")
    assert solution.get_by_text("Answer:").is_visible()
    page.emulate_media(media="print")
    assert not any(page.locator(each).first.is_visible() for each in (".bd-sidebar-primary", ".explorer"))
    assert page.locator("figure img").first.is_visible() and page.pdf().startswith(b"%PDF")
