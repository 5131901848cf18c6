"""A site that a release made opens whole in today's code, and its challenge goes on. See README.md.

The tests of one site run in this order: those that only read come first.
"""

import io
import json
import zipfile

import pytest

from tests.support.site import run_command
from tests.upgrades import scans
from tests.upgrades.comparing import differences
from tests.upgrades.people import CHALLENGE, Person, phase


def ranks(ranking):
    return [(row["rank"], row["team"]) for row in ranking]


def verified(content, folder):
    (folder / "publication.json").write_bytes(content)
    done = run_command("verify", folder / "publication.json")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_waiting_entry_is_scored_as_the_release_scored_it(old_site):
    organizer = old_site.person("organizer")
    entry = organizer.outcome(f"{phase('heads/validation')}submissions/{old_site.unscored}/")
    assert entry["state"] == "scored"
    ranking = organizer.board_with("heads/validation", old_site.unscored)
    then = old_site.served["organizer"][phase("heads/validation") + "leaderboard/"]["ranking"]
    assert not list(differences(then, ranking))


def test_everyone_gets_the_same_answers_and_files(old_site):
    old_site.person("organizer").board_with("heads/validation", old_site.unscored)
    found = []
    for key, answers in old_site.served.items():
        person = old_site.person(key)
        for address, answer in answers.items():
            found += differences(answer, person.read(address), f"For {key}, {address}")
    assert not found, "\n".join(found)


def test_an_entry_shows_the_scores_that_ranked_it(old_site):
    organizer = old_site.person("organizer")
    for name in ["heads/validation", "heads/test", "lesions/test"]:
        ranking = old_site.served["organizer"][phase(name) + "leaderboard/"]["ranking"]
        assert any(row["failures"] for row in ranking)
        for row in ranking:
            entry = f"{phase(name)}submissions/{row['submission']}/"
            assert organizer.outcome(entry)["scores"] == pytest.approx(row["scores"])
            assert organizer.get(entry + "result/")["scores"] == pytest.approx(row["scores"])


def test_what_is_published_is_not_out_of_date(old_site):
    for name, version in [("ct/test", 1), ("heads/test", 2)]:
        status = old_site.person("organizer").get(phase(name) + "leaderboard/status/")
        assert f"already published, as version {version}" in status["why_not_publish"]


def test_passwords_pages_and_certificates_work(old_site):
    organizer = Person(old_site.url)
    organizer.sign_in("organizer")
    served = old_site.served["organizer"]
    for task, phases in scans.PHASES.items():
        for name in phases:
            address = phase(f"{task}/{name}")
            board = organizer.browser.get(address + "leaderboard/").raise_for_status().text
            assert "Test Team One" in board
            entry = served[address + "leaderboard/"]["ranking"][-1]["submission"]
            for page in ["", "leaderboard/manage/", f"submissions/{entry}/result/"]:
                organizer.browser.get(address + page, follow_redirects=True).raise_for_status()
            viewer = organizer.browser.get(f"{address}cases/?entry={entry}")
            assert viewer.status_code == (404 if task == "grades" else 200)  # the plug-in draws nothing
            assert ("Method\n" in viewer.text) == (task in ("heads", "lesions"))  # the contours' legend

    # The correction took the first prize from team one.
    winner, second, _ = served[phase("heads/test") + "leaderboard/"]["ranking"]
    certificates = phase("heads/test") + "leaderboard/certificates/"
    certificate = organizer.browser.get(f"{certificates}{winner['team_id']}/").raise_for_status().text
    assert "Test Person Two" in certificate
    assert "First prize" in certificate
    assert organizer.browser.get(f"{certificates}{second['team_id']}/").status_code == 404


def test_the_frozen_board_is_published_as_it_was_frozen(old_site, tmp_path):
    organizer = old_site.person("organizer")
    board = phase("lesions/test") + "leaderboard/"
    status = organizer.get(board + "status/")
    assert status["can_publish"], status["why_not_publish"]
    previewed = status["freeze"]["snapshot_sha256"]
    published = old_site.person("admin").post(board + "publish/", previewed=previewed)

    visitor = old_site.person("visitor")
    frozen = old_site.served["organizer"][board + "snapshot/"]
    assert not list(differences(frozen["ranking"], visitor.get(board)["ranking"]))
    file = visitor.request("GET", board + "versions/1/download/")
    assert published["content_hash"] in verified(file.content, tmp_path)
    report = zipfile.ZipFile(io.BytesIO(organizer.report(board + "versions/1/report/")))
    (page,) = [name for name in report.namelist() if name.endswith("report.html")]
    assert b"Test Team One" in report.read(page)

    winner = Person(old_site.url)
    winner.sign_in("member")
    certificate = winner.browser.get(f"{board}certificates/{frozen['ranking'][0]['team_id']}/").text
    assert "Test Person One" in certificate
    assert "Test Person Member" in certificate


def test_a_reference_with_an_empty_case_keeps_its_rule_when_rescored(old_site):
    organizer = old_site.person("organizer")
    address = phase("heads/validation")
    organizer.post(address + "rescore/", reason="After the upgrade.")
    organizer.wait_for_reference(address + "references/")
    for row in old_site.served["organizer"][address + "leaderboard/"]["ranking"]:
        entry = organizer.get(f"{address}submissions/{row['submission']}/")
        assert entry["scores"] == pytest.approx(row["scores"])


def test_the_plug_in_scores_a_new_entry(old_site):
    team = old_site.person("three")
    file = scans.results("grades", "low mid low mid")
    submissions = phase("grades/validation") + "submissions/"
    entry = team.call("POST", submissions, files={"file": file}, data={"confirm": "true"})
    # Of the four cases, one is two steps off.
    assert team.outcome(f"{submissions}{entry['id']}/")["scores"] == {"steps": 0.5, "exact": 75}
    ranking = team.board_with("grades/validation", entry["id"])
    assert ranks(ranking)[:2] == [(1, "Test Team One"), (2, "Test Team Three")]


def test_the_release_s_client_takes_part(old_site, release, tmp_path):
    def client(*arguments):
        environment = {"PYTHONPATH": str(release.client), "CHALLENGE_PLATFORM_HOME": str(tmp_path)}
        done = run_command(*arguments, environment=environment, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "Test Person One" in client("login", old_site.url, "--token", old_site.tokens["one"])
    client("download", "scans")
    assert (tmp_path / "scans/Training/training.txt").read_text() == "Training data."
    assert "Test Team One" in client("status", "scans")
    assert "Test Team Zwei" in client("leaderboard", "scans/heads/test")

    name, content = scans.results("ct", 0.125)
    (tmp_path / name).write_bytes(content)
    receipt = json.loads(client("submit", "scans/ct/validation", name, "--yes", "--json"))
    assert receipt["scores"]["rmse"] == pytest.approx(0.125)

    # The client checks the format at home, and today's code described this reference when it rescored.
    name, content = scans.results("heads", (8, 6, 10, 0))
    (tmp_path / name).write_bytes(content)
    receipt = json.loads(client("submit", "scans/heads/validation", name, "--yes", "--json"))
    assert receipt["scores"]["dice"] == 100


def test_the_release_s_bundle_is_imported(old_site, release):
    organizer = old_site.person("organizer")
    bundle = ("bundle.zip", (release.sites / "bundle.zip").read_bytes())
    started = organizer.call("POST", "/imports/", files={"file": bundle}, data={"slug": "copy"})
    assert organizer.imported(started) == "copy"
    for rest in ["pages/", "awards/", "tasks/", "datasets/"]:
        assert organizer.get(f"/challenges/copy/{rest}")["count"] == organizer.get(CHALLENGE + rest)["count"]
    for task, phases in scans.PHASES.items():
        for name in phases:
            organizer.wait_for_reference(f"/challenges/copy/tasks/{task}/phases/{name}/references/")


def test_the_release_s_publications_are_verified(release, tmp_path):
    files = sorted(release.sites.glob("publication-*.json"))
    assert len(files) == 3
    for file in files:
        assert json.loads(file.read_bytes())["content_hash"] in verified(file.read_bytes(), tmp_path)
