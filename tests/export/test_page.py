"""The page, from a local file, in a real browser."""

import pytest
from playwright.sync_api import sync_playwright

from symcheck import export
from symcheck.printing.prose import visible

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    context = browser.new_context(offline=True)

    def open_page(*reports, width=1000):
        path = tmp_path / "report.html"
        path.write_text(export.render(reports, ".html"), encoding="utf-8")
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return page

    yield open_page
    context.close()


def test_steps_are_typeset_beside_their_verdicts(specimens, visit):
    page = visit(specimens.likelihood, specimens.normal)
    verdicts = page.locator(".step > .verdict").all_inner_texts()
    assert verdicts == ["✓ proved", "· given", "✓ proved", "! conditional"]
    top, bottom = (page.locator(".line mfrac > *").nth(k).bounding_box() for k in (0, 1))
    assert top["y"] + top["height"] <= bottom["y"]
    assert "assume" in page.locator("dl").first.inner_text()


def test_a_phone_needs_no_sideways_scrolling(specimens, visit):
    page = visit(*specimens.EVERY, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    long_sum = page.locator("section", has_text="Long lines").locator(".line").first
    assert long_sum.evaluate("line => line.scrollWidth <= line.clientWidth")


def test_words_stay_text(specimens, visit):
    page = visit(specimens.awkward)
    assert page.locator("h2").inner_text() == visible(specimens.AWKWARD)
    assert page.locator("script").count() == 0


def test_the_finite_difference_error_is_plotted_against_step_size(specimens, visit):
    page = visit(specimens.gradient)
    page.get_by_text("finite-difference error 3e-11").last.click()
    heights = [dot.bounding_box()["y"] for dot in page.locator("svg circle").all()]
    errors = [error for _, error in sorted(specimens.errors)]
    assert len(heights) == 10 and heights.index(max(heights)) == errors.index(min(errors))


def test_both_lines_of_a_refuted_step_are_plotted(specimens, visit):
    page = visit(specimens.slip)
    above, this = (page.locator(f"svg .{curve} circle") for curve in ("first", "second"))
    assert this.bounding_box()["y"] < above.bounding_box()["y"]  # 3/4 against 1/4
    assert page.locator("svg .curve").first.bounding_box()["width"] > 200
