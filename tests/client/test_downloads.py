import hashlib
import json
import random
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from pathlib import Path, PureWindowsPath

import pytest
from django.utils import timezone
from hypothesis import example, given
from hypothesis import strategies as st

from challenge_platform.accounts.tokens import create_token
from challenge_platform.datasets.models import Dataset
from challenge_platform.interfaces.client import downloads
from challenge_platform.interfaces.client import site as client_site
from tests.support import make, servers
from tests.support.network import link_to, stand_in

CONTENT = random.Random(0).randbytes(4_000_000)
DATASET = {"id": 1, "size": len(CONTENT), "sha256": hashlib.sha256(CONTENT).hexdigest()}


def test_download_resumes_verifies_and_keeps_what_is_there(site, run, monkeypatch):
    challenge = make.challenge(slug="ct")
    make.dataset(challenge, CONTENT, "scans.bin", group="Training [/set]")
    make.dataset(challenge, name="test.bin", release_at=timezone.now() + timedelta(days=1))
    servers.wait_for(lambda: not any(dataset.is_held for dataset in Dataset.objects.all()))
    target = Path("ct", "Training [_set]", "scans.bin")

    with link_to(site) as link:
        run("login", link.url, "--token", create_token(make.team(challenge, state="pending").captain, "test"))
        assert "waiting for the organizers" in run("download", "ct", exits=1).stderr
        run("login", link.url, "--token", create_token(make.team(challenge).captain, "test"))

        with monkeypatch.context() as impatient:
            impatient.setattr(client_site, "PATIENCE_SECONDS", 0)
            link.cuts = [lambda *_: link.bytes["down"] > 1_500_000]
            assert "again to resume" in run("download", "ct", exits=1).stderr
        assert not target.exists()

        link.cuts = [lambda *_: link.bytes["down"] > 3_000_000]
        files = json.loads(run("download", "ct", "--json").stdout)["files"]
        assert [file["state"] for file in files] == ["downloaded", "withheld"]
        assert "will be released on" in files[1]["reason"]
        assert target.read_bytes() == CONTENT and list(target.parent.iterdir()) == [target]
        assert not link.cuts and link.bytes["down"] < 1.1 * len(CONTENT)

        assert f"{target}: already here" in run("download", "ct", "--only", "scans*").stdout
        assert "No file matches" in run("download", "ct", "--only", "*.dcm", exits=1).stderr
        target.write_text("my own work")
        assert "--overwrite" in run("download", "ct", exits=1).stdout
        assert target.read_text() == "my own work"
        run("download", "ct", "--overwrite")
        assert target.read_bytes() == CONTENT


def serving(content, seen):
    """It ignores Range."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    return stand_in(Handler)


def fetch(server, target):
    return downloads.download(
        client_site.Site(server.url, "secret", print), "ct", DATASET, target, lambda _: None
    )


def test_the_token_stays_behind_on_a_redirect_to_a_store(tmp_path):
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", store.url)
            self.end_headers()

    with serving(CONTENT, seen := []) as store, stand_in(Redirect) as site:
        fetch(site, tmp_path / "a")
    assert seen == [None] and (tmp_path / "a").read_bytes() == CONTENT


@pytest.mark.parametrize("partial", [b"start", bytes(len(CONTENT)), CONTENT + b"more"], ids=len)
def test_a_damaged_partial_file_is_fetched_again(tmp_path, partial):
    (tmp_path / f"a.{DATASET['sha256'][:12]}.part").write_bytes(partial)
    with serving(CONTENT, []) as site:
        fetch(site, tmp_path / "a")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]


@pytest.mark.parametrize("served", [CONTENT[::-1], CONTENT[:-1]], ids=len)
def test_a_file_that_fails_its_checksum_is_not_kept(tmp_path, served):
    with serving(served, []) as site, pytest.raises(client_site.Failure, match="does not match its checksum"):
        fetch(site, tmp_path / "a")
    assert not list(tmp_path.iterdir())


NAMES = st.text() | st.sampled_from(
    ["..", "../up", "/root", "C:\\x", "a", "A", "2-a", "NUL.txt", ".bashrc", "é" * 200]
)


@given(st.lists(st.tuples(NAMES, NAMES), max_size=6))
@example([("", "a"), ("A", "b"), ("", "A")])
def test_every_dataset_gets_a_place_of_its_own_inside_the_folder(names):
    datasets = [{"id": id, "group": group, "name": name} for id, (group, name) in enumerate(names)]
    places = [PureWindowsPath(path) for path in downloads.places(datasets).values()]  # which ignores case
    assert len(set(places)) == len(names)
    assert not set(places) & {place.parent for place in places}
    for place in places:
        assert not place.anchor and len(place.parts) <= 2
        for part in place.parts:
            assert not part.startswith(".") and part.isprintable() and len(part.encode()) < 230
            assert part.split(".")[0].upper() != "NUL"
