import pytest
from playwright.sync_api import expect

from tests.browser.test_accounts import assert_accessible
from tests.support import make, servers
from tests.support.results import enter, segmentation_phase


@pytest.fixture
def entries(transactional_db):
    """Made before the site starts, whose workers would race for the jobs."""
    phase = segmentation_phase(**make.OPEN_BOARD)
    first, second = (make.team(phase.challenge, f"Test Team {name}") for name in ("One", "Two"))
    return enter(phase, first), enter(phase, second, (9, 4, 0, 1))


def expect_pictures(page, count):
    images = page.locator(".drawn img")
    expect(images).to_have_count(count)
    for index in range(count):
        page.locator(".drawn").nth(index).scroll_into_view_if_needed()
        expect(images.nth(index)).not_to_have_js_property("naturalWidth", 0)
        expect(images.nth(index)).to_be_visible()
    assert_accessible(page)


def test_pages_fill_in_by_themselves_and_the_keys_step_through_cases(entries, visit):
    entry = entries[0]
    page, complaints = visit(make.organizer(entry.phase.challenge)), []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(entry.get_absolute_url())
    page.get_by_role("link", name="Results in detail").click()
    expect_pictures(page, 3)

    page.get_by_role("link", name="View the cases").click()
    case = page.get_by_label("Case", exact=True)
    expect(case).to_have_value("c")
    expect_pictures(page, 1)
    ahead = page.locator("[data-ahead]").first.get_attribute("data-ahead")
    # Only a cache can answer this, so the next case is there before it is asked for.
    cached = "url => fetch(url, {cache: 'only-if-cached', mode: 'same-origin'}).then(r => r.ok, () => 0)"
    servers.wait_for(lambda: page.evaluate(cached, ahead))
    complaints[:] = [text for text in complaints if "ERR_CACHE_MISS" not in str(text)]
    for key, name in ("ArrowRight", "b"), ("ArrowRight", "d"), ("ArrowLeft", "b"):
        page.keyboard.press(key)
        expect(case).to_have_value(name)
    expect(page.get_by_role("status")).to_have_text("Case b, 2 of 4")

    page.get_by_role("link", name="Compare with another").click()
    assert_accessible(page)
    page.get_by_role("link", name="Test Team Two").click()
    expect(case).to_have_value("b")
    page.get_by_label("Order").select_option("gap")
    expect(case).to_have_value("c")
    page.keyboard.press("ArrowRight")
    expect(case).to_have_value("a")
    page.reload()
    expect(case).to_have_value("a")
    expect_pictures(page, 2)

    page.get_by_role("link", name="All cases").click()
    expect_pictures(page, 4)
    assert complaints == []
