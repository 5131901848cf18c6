"""The demo as the README has people start it, with the fixed names that scripts rely on."""

import json
import stat

import httpx
import pytest

from tests.support import make
from tests.support.servers import wait_for
from tests.support.site import Site, run_command

TASKS = {
    "sparse-view-ct": ["reconstruction"],
    "fetal-ultrasound": ["head", "femur", "abdomen", "whole-fetus"],
    "lesion-classification": ["malignancy"],
}
PHASES = [
    f"/api/v1/challenges/{slug}/tasks/{task}/phases/" for slug, tasks in TASKS.items() for task in tasks
]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with Site({}, "demo", "--data-dir", str(folder), "--teams", "7") as site:
        site.logins = folder / "logins.json"
        yield site


def client(demo, role=None):
    token = role and json.loads(demo.logins.read_text())[role]["token"]
    return httpx.Client(
        base_url=demo.url, headers={"Authorization": f"Token {token}"} if role else {}, timeout=60
    )


def test_it_prints_a_login_for_each_role_and_keeps_them_private(demo):
    logins = json.loads(demo.logins.read_text())
    assert stat.S_IMODE(demo.logins.stat().st_mode) == 0o600
    assert list(logins) == ["admin", "organizer", "team"]
    for role, login in logins.items():
        wait_for(lambda login=login: login["password"] in demo.log())
        assert client(demo, role).get("/api/v1/me/").json()["email"] == login["email"]


@pytest.mark.parametrize("phases", PHASES)
def test_validation_is_public_and_the_test_is_blind_with_one_attempt(demo, phases):
    ranking = client(demo).get(phases + "validation/leaderboard/").json()["ranking"]
    assert len({json.dumps(row["scores"]) for row in ranking}) >= 3
    team = client(demo, "team")
    assert team.get(phases + "test/leaderboard/").status_code == 403

    files = {"file": ("example", team.get(phases + "test/example/").content), "note": make.note()}
    first, second = (
        team.post(phases + "test/submissions/", data={"confirm": "true"}, files=files) for _ in "12"
    )
    assert (first.status_code, second.status_code) == (201, 409)
    url = first.json()["url"]
    wait_for(lambda: team.get(url).json()["state"] == "scored")
    assert not team.get(url).json().get("scores")
    assert client(demo, "organizer").get(url).json()["scores"]


def test_every_team_is_on_the_ct_board(demo):
    ranking = client(demo).get(PHASES[0] + "validation/leaderboard/").json()["ranking"]
    assert sum(row["rank"] is not None for row in ranking) == 7


def test_a_finished_phase_has_a_publication_that_verifies(demo, tmp_path):
    board = PHASES[0].removeprefix("/api/v1") + "pilot/leaderboard/"
    (tmp_path / "publication.json").write_bytes(
        client(demo).get(board + "versions/1/publication.json").content
    )
    assert run_command("verify", tmp_path / "publication.json").returncode == 0


def test_a_second_start_keeps_the_data(demo):
    board = PHASES[0] + "validation/leaderboard/"
    before = demo.logins.read_text(), client(demo, "team").get(board).json()["ranking"]
    demo.stop()
    assert demo.process.returncode == 0
    demo.start()
    assert (demo.logins.read_text(), client(demo, "team").get(board).json()["ranking"]) == before


@pytest.mark.parametrize("challenge", TASKS)
def test_the_team_can_download_every_dataset(demo, challenge):
    team, datasets = client(demo, "team"), f"/api/v1/challenges/{challenge}/datasets/"
    listed = team.get(datasets).json()["results"]
    assert {team.get(f"{datasets}{dataset['id']}/download/").status_code for dataset in listed} == {200}
