"""A whole challenge in Chromium, played by a team, an organizer and an admin, with real workers."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pytest
from playwright.sync_api import expect

from challenge_platform.challenges.models import AuditEntry, Phase
from challenge_platform.datasets.models import Dataset
from tests.support import make, results
from tests.support.people import PASSWORD, last_link
from tests.support.servers import wait_for
from tests.support.site import run_command

MANIFEST = """
format = 1
slug = "heads"
title = "Fetal heads"
terms = "terms.md"
questions = ["Which method will you use?"]

[[datasets]]
file = "images.zip"
group = "Test"
release_at = 2020-01-01T00:00:00Z

[[tasks]]
slug = "head"
title = "Head"

[[tasks.phases]]
slug = "test"
title = "Test"
reference = "reference"
note_required = true
"""
PHASE = "/challenges/heads/tasks/head/phases/test/"


@dataclass
class Material:
    reference: Path
    submission: Path
    expected: dict


@pytest.fixture(params=["hc18", "generated"])
def material(request, tmp_path):
    if request.param == "hc18":
        folder = request.getfixturevalue("real_data") / "hc18"
        expected = json.loads((folder / "expected.json").read_text())
        return Material(folder / "reference", folder / "submission.zip", expected)
    reference = tmp_path / "generated"
    (reference / "masks" / "simulated").mkdir(parents=True)
    (reference / "task.toml").write_text('kind = "segmentation"')
    (reference / "cases.csv").write_text("case,pixel_mm\na,0.5\nb,0.5\nc,0.5")
    for case in "abc":
        (reference / "masks" / "simulated" / f"{case}.png").write_bytes(results.square(0))
    masks = {"a.png": results.square(1), "b.png": results.square(4), "c.png": results.square(None)}
    (tmp_path / "masks.zip").write_bytes(make.zipped(masks))
    # Squares of 20 pixels, moved by 1 and by 4 pixels of 0.5 mm.
    cases = {"a": {"dice": 95, "msd": 0.5}, "b": {"dice": 80, "msd": 2}}
    expected = {"scores": {"dice": 87.5, "msd": 1.25}, "cases": cases, "failures": ["c"]}
    return Material(reference, tmp_path / "masks.zip", expected)


def import_challenge(site, material, organizer, folder):
    shutil.copytree(material.reference, folder / "reference")
    (folder / "challenge.toml").write_text(MANIFEST)
    (folder / "terms.md").write_text("Do not pass the data on.")
    images = {image.name: image.read_bytes() for image in material.reference.glob("images/*")}
    (folder / "images.zip").write_bytes(make.zipped(images or {"a.png": results.square(9)}))
    imported = run_command(
        "import", folder, "--organizer", organizer.email, "--public", environment=site.environment
    )
    assert imported.returncode == 0, imported.stderr
    wait_for(lambda: Phase.objects.get().reference and not Dataset.objects.get().is_held)


def sign_up(page, name, email):
    page.get_by_label("Full name").fill(name)
    page.get_by_label("Affiliation").fill("Test Hospital")
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign up").click()
    page.wait_for_url("**/confirm-email/**")
    page.goto(last_link(email))
    page.get_by_role("button", name="Confirm").click()


def next_step(page):
    page.goto("/challenges/heads/")
    return page.locator("[aria-current=step]")


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return Path(started.value.path())


def test_from_signing_up_to_a_published_ranking(site, visit, material, tmp_path):
    organizing, administering = make.user(), make.user(is_admin=True)
    import_challenge(site, material, organizing, tmp_path / "bundle")
    captain, mate, stranger = visit(), visit(), visit()
    organizer, admin = visit(organizing), visit(administering)

    # A person signs up, founds a team and applies. A second joins by the link.
    next_step(captain).get_by_role("link", name="Sign up").click()
    sign_up(captain, "Test Captain", "captain@example.org")
    captain.get_by_role("link", name="Take part").click()
    captain.get_by_label("Team name").fill("Test Ellipses")
    captain.get_by_role("button", name="Found the team").click()
    captain.get_by_label("Which method will you use?").fill("Ellipse fitting")
    captain.get_by_label("No", exact=True).check()
    captain.get_by_label("I have read the terms").check()
    captain.get_by_role("button", name="Send the application").click()
    expect(next_step(captain)).to_contain_text("Be approved")
    captain.get_by_role("link", name="My team").click()
    mate.goto(captain.locator("#invitation").inner_text())
    mate.get_by_role("link", name="Sign up").first.click()
    sign_up(mate, "Test Mate", "mate@example.org")
    mate.get_by_role("button", name="Join the team").click()
    expect(mate.locator("[aria-current=step]")).to_contain_text("Accept the terms")
    data = Dataset.objects.get().get_absolute_url()
    assert captain.request.get(data).status == 403

    # The organizer reads the application and approves it.
    organizer.goto("/challenges/heads/manage/teams/")
    for shown in ("Ellipse fitting", "Test Mate, Test Hospital"):
        expect(organizer.locator("main")).to_contain_text(shown)
    organizer.get_by_role("button", name="Approve Test Ellipses").click()
    expect(organizer.get_by_role("link", name="Approved (1)")).to_be_visible()

    # The team downloads; a member who has not accepted the terms cannot.
    next_step(captain).get_by_role("link", name="Go to the data").click()
    images = download(captain, captain.get_by_role("link", name="Download Test/images.zip"))
    expect(captain.locator("main")).to_contain_text(hashlib.sha256(images.read_bytes()).hexdigest())
    assert mate.request.get(data).status == 403

    # A wrong file is free. The right one is confirmed with its note, and spends the attempt.
    next_step(captain).get_by_role("link", name="Upload results").click()
    (tmp_path / "wrong.zip").write_bytes(make.zipped({"unknown.png": results.square(0)}))
    captain.get_by_label("Your results").set_input_files(tmp_path / "wrong.zip")
    expect(captain.get_by_text("This file cannot be scored")).to_be_visible()
    expect(captain.get_by_role("button", name="Confirm and submit")).to_be_hidden()
    captain.get_by_role("link", name="Upload another").click()
    captain.get_by_label("Your results").set_input_files(material.submission)
    expect(captain.get_by_text("The format is right")).to_be_visible()
    note = {"name": "note.pdf", "mimeType": "application/pdf", "buffer": make.note().read()}
    captain.get_by_label("Technical note").set_input_files(note)
    captain.get_by_role("button", name="Confirm and submit").click()
    receipt = captain.get_by_role("complementary", name="Receipt")
    expect(receipt).to_contain_text(hashlib.sha256(material.submission.read_bytes()).hexdigest())
    expect(captain.locator("#state")).to_contain_text("Scored. This phase is blind")
    submission = captain.url
    captain.goto(PHASE)
    expect(captain.get_by_text("Your team has used its one submission")).to_be_visible()
    for page in (captain, stranger):
        assert page.goto(PHASE + "leaderboard/").status == 403

    # The organizer freezes, and only the admin can publish.
    organizer.goto(PHASE + "leaderboard/")
    organizer.get_by_role("link", name="Rule, freeze and publish").click()
    organizer.get_by_role("button", name="Freeze the leaderboard").click()
    organizer.get_by_role("link", name="Preview what the admin will publish").click()
    expect(organizer.get_by_text("Only a site admin can publish")).to_be_visible()
    admin.goto(organizer.url)
    admin.get_by_role("button", name="Publish the ranking").click()
    wait_for(lambda: Phase.objects.get().published_at)

    # Everyone can read the ranking and recompute it; the team sees its scores.
    stranger.goto(PHASE + "leaderboard/")
    expect(stranger.get_by_role("row", name="Test Ellipses")).to_be_visible()
    publication = download(stranger, stranger.locator("a[href$='publication.json']").first)
    verified = run_command("verify", publication)
    assert verified.returncode == 0, verified.stderr
    (entry,) = json.loads(publication.read_text())["snapshot"]["entries"]
    expected = material.expected
    assert entry["failures"] == expected["failures"]
    for key, value in expected["scores"].items():
        assert fmean(entry["cases"][case][key] for case in expected["cases"]) == pytest.approx(
            value, rel=1e-9
        )
    for case, values in expected["cases"].items():
        assert {key: entry["cases"][case][key] for key in values} == pytest.approx(values, rel=1e-9)
    captain.goto(submission)
    share = len(expected["cases"]) / (len(expected["cases"]) + len(expected["failures"]))
    expect(captain.locator("#state")).to_contain_text(f"{expected['scores']['dice'] * share:.2f}")

    story = ["team.approve", "submission.confirm", "board.freeze", "board.publish"]
    logged = AuditEntry.objects.filter(action__in=story).order_by("pk")
    assert [(entry.action, entry.actor.email) for entry in logged] == list(
        zip(
            story,
            [organizing.email, "captain@example.org", organizing.email, administering.email],
            strict=True,
        )
    )
