import hashlib
import json
import os
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from challenge_platform.accounts.tokens import create_token
from challenge_platform.interfaces.client import site as client_site
from challenge_platform.interfaces.client import submissions, uploads
from challenge_platform.leaderboards import freezing
from challenge_platform.plumbing.uploads.models import Upload
from challenge_platform.submissions.models import Submission
from tests.support import make, servers
from tests.support.network import link_to

TRUTH = np.random.default_rng(0).random((3, 400, 400))  # 3.8 MB
PHASE = "ct/task/test"


@pytest.fixture
def enter(site, run):
    """Makes the phase, logs a team in, and gives the link that the commands go through."""
    with link_to(site) as link:

        def entered(**rules):
            phase = make.phase(
                make.challenge(slug="ct"), slug="test", reference=make.reference_zip(TRUTH), **rules
            )
            servers.wait_for(lambda: phase.refresh_from_db() or phase.reference_id)
            team = make.team(phase.challenge, "[red]Test[/blue] :smile:")
            run("login", link.url, "--token", create_token(team.captain, "test"))
            np.save("results.npy", TRUTH + 0.25)
            return link

        yield entered


def test_an_attempt_is_spent_only_on_a_good_file_and_a_yes(enter, run):
    link = enter(note_required=True)
    Path("note.pdf").write_bytes(make.note().read())
    Path("note.txt").write_text("Not a PDF.")
    np.save("short.npy", TRUTH[:2])
    note = ["--note", "note.pdf"]

    assert "--note" in run("submit", PHASE, "results.npy", "--yes", exits=1).stderr
    assert "no such phase" in run("submit", "ct/task/other", "results.npy", exits=1).stderr
    assert "Nothing was sent.\n- short.npy" in run("submit", PHASE, "short.npy", *note, "-y", exits=1).stderr
    assert "well formed" in run("submit", PHASE, "results.npy", "--dry-run").stderr
    for answer in ("n\n", "\n", ""):
        assert "last attempt" in run("submit", PHASE, "results.npy", *note, input=answer, exits=1).stderr
    assert not Upload.objects.exists()

    unchecked = run("submit", PHASE, "short.npy", *note, "--yes", "--no-check", exits=1)
    assert "gave the attempt back.\n- short.npy" in unchecked.stderr
    assert "must be a PDF" in run("submit", PHASE, "results.npy", "--note", "note.txt", "-y", exits=1).stderr
    sent = link.bytes["up"]
    blind = run("submit", PHASE, "results.npy", *note, "--method", "Test method", input="y\n")
    assert link.bytes["up"] - sent < 100_000  # the upload of the refused request was kept
    assert blind.stdout.startswith("Your submission is scored. This phase is blind")
    assert hashlib.sha256(Path("results.npy").read_bytes()).hexdigest() in blind.stderr
    assert Submission.objects.get(attempt=1).method_name == "Test method"

    assert "used its one submission" in run("submit", PHASE, "results.npy", *note, "-y", exits=1).stderr
    assert "blind" in run("leaderboard", PHASE, exits=1).stderr
    status = run("status", "ct").stdout
    assert "Team: [red]Test[/blue] :smile: (approved)" in status and "0.25" not in status
    assert json.loads(run("status", "ct", "--json").stdout)["phases"][0]["attempts"]["left"] == 0


def test_a_frozen_board_is_announced_before_the_question_and_on_the_receipt(enter, run):
    enter(max_submissions=0)
    assert "frozen" not in run("submit", PHASE, "results.npy", "--yes").stderr
    phase = Submission.objects.get().phase
    freezing.freeze(make.organizer(phase.challenge), phase)
    asked = run("submit", PHASE, "results.npy", input="n\n", exits=1).stderr
    assert asked.index("An entry confirmed now does not count") < asked.index("Submit results.npy")
    assert "came after the leaderboard was frozen" in run("submit", PHASE, "results.npy", "--yes").stderr
    assert run("status", "ct").stdout.count("missed the freeze") == 1


def test_a_cut_before_the_upload_does_not_end_the_command(enter, run):
    link = enter()
    link.cuts = [lambda *_: True, lambda way, asked: b"/format/" in asked]
    assert "well formed" in run("submit", PHASE, "results.npy", "--dry-run").stderr
    assert not link.cuts


def test_submitting_survives_cuts_a_new_start_and_a_lost_receipt(enter, run, monkeypatch):
    link = enter(**make.OPEN_BOARD)
    monkeypatch.setattr(uploads, "CHUNK", 500_000)
    with monkeypatch.context() as impatient:
        impatient.setattr(client_site, "PATIENCE_SECONDS", 0)
        link.cuts = [lambda *_: link.bytes["up"] > 1_800_000]
        assert "again to resume" in run("submit", PHASE, "results.npy", "--yes", exits=1).stderr

    def lose_the_receipt(way, request):
        return way == "down" and request.startswith(b"POST") and b"submissions" in request

    link.cuts = [lambda *_: link.bytes["up"] > 2_800_000, lose_the_receipt]
    submission = json.loads(run("submit", PHASE, "results.npy", "--yes", "--json").stdout)
    assert submission["scores"]["rmse"] == pytest.approx(0.25)
    assert not link.cuts and link.bytes["up"] < TRUTH.nbytes + 1_100_000
    assert link.requests.count("POST /api/v1/uploads/ HTTP/1.1") == Submission.objects.count() == 1
    assert not Upload.objects.exists() and not list(Path("home/uploads").iterdir())

    Path("folder/.git").mkdir(parents=True)
    Path("folder/.git/config").write_text("private")
    for case, image in enumerate(TRUTH):
        np.save(f"folder/{case}.npy", image + 0.125)
    assert "0.1250" in run("submit", PHASE, "folder", "--yes").stdout
    servers.wait_for(lambda: "0.1250" in run("leaderboard", PHASE).stdout)
    assert "[red]Test[/blue] :smile:" in run("leaderboard", PHASE).stdout


@pytest.mark.parametrize("cases", [3, 1])
def test_a_file_that_changes_on_the_way_is_not_submitted(enter, run, monkeypatch, cases):
    enter()
    send = uploads.Upload.send
    with monkeypatch.context() as changing:
        changing.setattr(
            uploads.Upload, "send", lambda *given: np.save("results.npy", TRUTH[:cases]) or send(*given)
        )
        assert "changed while it was being sent" in run("submit", PHASE, "results.npy", "-y", exits=1).stderr
    assert not Submission.objects.exists()
    np.save("results.npy", TRUTH + 0.25)
    run("submit", PHASE, "results.npy", "-y", "--no-wait")


def test_a_folder_zips_to_the_same_bytes_and_without_hidden_files(tmp_path):
    folder = tmp_path / "masks"
    for name in ("b/1.png", "a.png", ".env", "__MACOSX/a.png"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    first = submissions.zip_folder(folder, tmp_path).read_bytes()
    os.utime(folder / "a.png", (0, 0))
    again = submissions.zip_folder(folder, tmp_path)
    assert again.read_bytes() == first
    with zipfile.ZipFile(again) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "a.png": b"a.png",
            "b/1.png": b"b/1.png",
        }
        assert {info.date_time[0] for info in archive.infolist()} == {1980}


@pytest.mark.parametrize("change", [{"kind": "the-sites-own"}, {"options": {"newer": 1}}, {"newer": 1}])
def test_a_format_unknown_here_is_not_blamed_on_the_file(tmp_path, change):
    site = SimpleNamespace(get=lambda _: {"kind": "reconstruction", "options": {}, "cases": ["0"]} | change)
    with pytest.raises(client_site.Failure, match="--no-check"):
        submissions.check_at_home(site, PHASE, tmp_path)
