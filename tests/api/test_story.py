"""A whole challenge, through the API and the command line alone."""

import io
import json

import httpx
import numpy as np
import pytest
from tusclient.client import TusClient

from challenge_platform.accounts.tokens import create_token
from tests.support import make
from tests.support.api import ok
from tests.support.servers import wait_for
from tests.support.site import run_command

CHALLENGE = "challenges/test-ct/"
PHASE = CHALLENGE + "tasks/reconstruction/phases/test/"
NAME = "test-ct/reconstruction/test"


class Actor:
    """Signing up and making a token are the two things that need a browser."""

    def __init__(self, site, folder, **rights):
        self.account = make.user(**rights)
        self.token, self.folder = create_token(self.account, "test"), folder / str(self.account.pk)
        self.headers = {"Authorization": f"Token {self.token}"}
        self.http = httpx.Client(base_url=f"{site.url}/api/v1/", headers=self.headers, timeout=60)
        self.folder.mkdir()

    def call(self, method, path, **body):
        return ok(self.http.request(method, path, json=body or None))

    def upload(self, content, name):
        tus = TusClient(f"{self.http.base_url}uploads/", headers=self.headers)
        uploader = tus.uploader(file_stream=io.BytesIO(content), metadata={"filename": name})
        uploader.upload()
        return uploader.url.rpartition("/")[2]

    def run(self, *arguments, exits=0):
        environment = {"CHALLENGE_PLATFORM_HOME": str(self.folder), "CHALLENGE_PLATFORM_TOKEN": self.token}
        done = run_command(*arguments, environment=environment, cwd=self.folder, input="y\n")
        assert done.returncode == exits and "Traceback" not in done.stderr, done.stderr
        return done.stderr if exits else done.stdout


def test_from_creation_to_a_verified_ranking(site, tmp_path):
    admin, organizer = Actor(site, tmp_path, is_admin=True), Actor(site, tmp_path)
    teams = {"Test Team A": (Actor(site, tmp_path), 0.5), "Test Team B": (Actor(site, tmp_path), 0.25)}

    admin.call("PATCH", f"admin/people/{organizer.account.pk}/", may_create_challenges=True)
    organizer.call("POST", "challenges/", title="Test CT", questions=["What is your plan?"])
    organizer.call("PUT", CHALLENGE + "terms/", text="Do not share the data.")
    organizer.call("POST", CHALLENGE + "tasks/", title="Reconstruction")
    organizer.call("POST", CHALLENGE + "tasks/reconstruction/phases/", title="Test", note_required=True)
    organizer.call("POST", PHASE + "references/", upload=organizer.upload(make.reference_zip(), "truth.zip"))
    scans = organizer.upload(make.npy(make.TRUTH + 1), "scans.npy")
    organizer.call("POST", CHALLENGE + "datasets/", upload=scans, release_at="2020-01-01T00:00:00Z")
    wait_for(lambda: organizer.call("GET", PHASE + "references/")["results"][0]["state"] == "accepted")
    wait_for(lambda: not organizer.call("GET", CHALLENGE + "datasets/")["results"][0]["is_held"])
    organizer.call("PATCH", CHALLENGE, is_public=True)

    for name, (member, error) in teams.items():
        team = member.call("POST", CHALLENGE + "team/", name=name)
        version = member.call("GET", CHALLENGE + "terms/")["version"]
        member.call(
            "POST",
            CHALLENGE + "team/apply/",
            answers=["Subtract."],
            commercial_interest="",
            terms_version=version,
        )
        member.run("login", site.url)
        organizer.call("POST", f"{CHALLENGE}teams/{team['id']}/approve/")
        member.run("download", "test-ct")
        np.save(member.folder / "results.npy", np.load(member.folder / "test-ct" / "scans.npy") - 1 + error)
        (member.folder / "note.pdf").write_bytes(make.note().read())
        receipt = json.loads(member.run("submit", NAME, "results.npy", "--note", "note.pdf", "--json"))
        assert receipt["state"] == "scored" and "scores" not in receipt
    assert "blind" in member.run("leaderboard", NAME, exits=1)

    organizer.call("POST", PHASE + "leaderboard/freeze/")
    (waiting,) = wait_for(lambda: admin.call("GET", "admin/awaiting-publication/")["results"])
    assert "{challenge}/{task}/{phase}".format(**waiting) == NAME
    assert organizer.http.post(PHASE + "leaderboard/publish/").status_code == 403
    previewed = admin.call("GET", PHASE + "leaderboard/status/")["freeze"]["snapshot_sha256"]
    published = admin.call("POST", PHASE + "leaderboard/publish/", previewed=previewed)

    ranking = json.loads(member.run("leaderboard", NAME, "--json"))["ranking"]
    assert [(row["rank"], row["team"], row["scores"]["rmse"]) for row in ranking] == [
        (1, "Test Team B", pytest.approx(0.25)),
        (2, "Test Team A", pytest.approx(0.5)),
    ]
    assert "rmse 0.2500" in member.run("status", "test-ct")
    publication = httpx.get(f"{site.url}/api/v1/{PHASE}leaderboard/versions/1/download/", timeout=60)
    (member.folder / "ranking.json").write_bytes(publication.content)
    assert published["content_hash"] in member.run("verify", "ranking.json")
