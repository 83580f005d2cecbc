"""Figures and tables on a narrow screen."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from r2rmse.report.figures import WIDTH

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
TICK_POINTS = 8.8  # the size of the theme's tick labels


@pytest.fixture
def chapter(book):
    return book / "html" / "notebooks" / "05_adjusted_r2_vs_rmse.html"


def test_one_tap_makes_a_figure_legible(visit, chapter):
    page = visit(chapter, **PHONE)
    links, zoom = page.locator("figure a.image-reference"), page.get_by_role("dialog", name="Figure at full size")
    assert links.count() == page.locator("article img").count() >= 6
    for link in links.all():
        assert link.evaluate("each => getComputedStyle(each, '::after').content") == '"Tap to enlarge"'
        link.tap()
        image = zoom.get_by_role("img")
        image.evaluate("each => each.decode()")
        assert image.get_attribute("alt") == link.locator("img").get_attribute("alt")
        assert TICK_POINTS / 72 * image.bounding_box()["width"] / WIDTH >= 12  # pixels
        zoom.locator(".zoom-view").evaluate("each => each.scrollTo(10000, 0)")
        box = image.bounding_box()
        assert box["x"] + box["width"] == pytest.approx(390, abs=1)
        zoom.get_by_role("button", name="Close").tap()
        zoom.wait_for(state="detached")


def test_a_figure_opens_scrolls_and_closes_by_keyboard(visit, chapter):
    page = visit(chapter, viewport=PHONE["viewport"], color_scheme="dark")
    link = page.locator("figure a.image-reference").first
    link.press("Enter")
    page.locator(".zoom img").evaluate("each => each.decode()")
    assert not Axe().run(page, context=".zoom", options={"preload": False}).response["violations"]
    page.keyboard.press("ArrowRight")
    page.wait_for_function("document.querySelector('.zoom-view').scrollLeft > 0")
    page.keyboard.press("Escape")
    page.locator(".zoom").wait_for(state="detached")
    assert link.evaluate("each => each == document.activeElement")


def test_without_scripts_a_figure_is_a_link_to_its_image(visit, chapter):
    page = visit(chapter, java_script_enabled=False, viewport=PHONE["viewport"])
    page.locator("figure a.image-reference").first.click()
    page.wait_for_url("**/_images/*.png")


@pytest.mark.parametrize("name", ["00_introduction", "14_census"])
def test_tables_need_no_sideways_scrolling(visit, book, name):
    page = visit(book / "html" / "notebooks" / f"{name}.html", **PHONE)
    tables = page.locator("article table:visible")
    spare = tables.evaluate_all("all => all.map(each => each.parentElement.clientWidth - each.scrollWidth)")
    assert spare and min(spare) >= -1


def test_the_front_pages_advice_fits_on_one_screen(visit, book):
    page = visit(book / "html" / "notebooks" / "00_introduction.html", **PHONE)
    assert page.locator("article table").first.bounding_box()["height"] <= PHONE["viewport"]["height"]


def test_two_tables_in_a_row_have_a_gap(visit, book):
    page = visit(book / "html" / "notebooks" / "14_census.html")
    gap = page.locator(".output.text_html:has(> table.dataframe)").first.evaluate(
        """output => {
            const copy = output.insertAdjacentElement("afterend", output.cloneNode(true));
            const [first, second] = [output, copy].map(each => each.querySelector("table").getBoundingClientRect());
            return second.top - first.bottom;
        }"""
    )
    assert gap >= 24
