"""An organizer goes from their own table to a reference in force, and writes no TOML."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from challenge_platform.challenges.models import Phase
from tests.browser.test_organizing import file, press
from tests.support import make

TABLE = "Exam;Patient ID;Scanner;Age;Biopsy\n" + "".join(
    f"e{number:02};p{number // 2};{'AB'[number % 2]};{40 + number},5;{'tumor' if number % 3 else 'cyst'}\n"
    for number in range(30)
)


def test_a_bare_table_becomes_a_reference(visit):
    phase = Phase.objects.create(task=make.challenge().tasks.create(slug="main", title="Main"), slug="test")
    page = visit(make.organizer(phase.challenge), viewport={"width": 390, "height": 800})
    page.goto(f"{phase.challenge.get_absolute_url()}manage/references/main/test/")
    page.get_by_label("Reference: a table or a zip").set_input_files(file("exams.csv", TABLE.encode()))

    page.get_by_role("navigation", name="The kind of task").get_by_role("link", name="Classification").click()
    expect(page.get_by_label("Biopsy")).to_have_accessible_description("cyst, tumor")
    expect(page.get_by_label("Patient ID")).to_have_value("patient")
    positive = page.get_by_label("Positive class").filter(has_text="tumor")
    page.get_by_label("Biopsy").select_option(label="Leave out")
    expect(positive).to_be_hidden()
    page.get_by_label("Biopsy").select_option(label="The true class or grade")
    assert not Axe().run(page).response["violations"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    press(page, "Make the reference")
    expect(page.get_by_text("This needs an answer.")).to_be_visible()
    positive.select_option("tumor")
    press(page, "Make the reference")
    expect(page.get_by_role("heading", name="In force: 30 cases of classification")).to_be_visible()
    expect(page.get_by_text("cyst (10), tumor (20)")).to_be_visible()
    expect(page.get_by_text("A (15), B (15)")).to_be_visible()
