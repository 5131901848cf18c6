import json
import os
import shutil
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.site import Site, run_command
from tests.upgrades.people import Person

RELEASES = sorted(archive.parent for archive in Path(__file__).parent.glob("*/sites.tar.xz"))
DATABASE = os.environ.get("TEST_DATABASE", "sqlite")
OTHER_DATABASE = "sqlite" if DATABASE == "postgresql" else "postgresql"


@dataclass
class Release:
    sites: Path  # has a folder for each database
    client: Path
    plug_in: Path


@dataclass
class OldSite:
    """A recorded site that today's code serves."""

    url: str
    tokens: dict
    served: dict
    unscored: str

    def person(self, key):
        return Person(self.url, self.tokens.get(key))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path_factory):
    unpacked = tmp_path_factory.mktemp("release")
    for name in ("sites", "client"):
        shutil.unpack_archive(request.param / f"{name}.tar.xz", unpacked / name)
    return Release(unpacked / "sites", unpacked / "client", request.param / "plug_in")


@pytest.fixture(scope="module")
def new_environment(request, tmp_path_factory):
    """`new_environment()` is that of a site with nothing in it yet."""

    def new(dump=None):
        environment = {
            "DATA_DIR": str(tmp_path_factory.mktemp("data")),
            "WEB_PROCESSES": "1",
            "WORKER_PROCESSES": "1",
        }
        if DATABASE == "postgresql":
            environment["DATABASE_URL"] = new_database(request.getfixturevalue("postgres"), dump)
        return environment

    return new


def new_database(postgres, dump):
    name = f"site_{uuid.uuid4().hex}"
    url = postgres.url.removesuffix("postgres") + name
    psql = [postgres.bin / "psql", "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1"]
    subprocess.run([*psql, "--command", f"CREATE DATABASE {name}", postgres.url], check=True)
    if dump:
        subprocess.run([*psql, "--file", dump, "--output", os.devnull, url], check=True)
    return url


@pytest.fixture(scope="module", params=["in-place", "restored"])
def old_site(request, release, new_environment):
    """The site upgraded where it is, or restored from the backup that it made on the other database."""
    if request.param == "in-place":
        recorded = release.sites / DATABASE
        environment = new_environment(recorded / "database.sql")
        shutil.copytree(recorded / "data", environment["DATA_DIR"], dirs_exist_ok=True)
    else:
        recorded = release.sites / OTHER_DATABASE
        environment = new_environment()
        done = run_command("restore", recorded / "backup", environment=environment)
        assert done.returncode == 0, done.stderr
    environment["PYTHONPATH"] = str(release.plug_in)
    recording = json.loads((recorded / "recording.json").read_text())
    with Site(environment) as site:
        yield OldSite(site.url, **recording)
        assert "Traceback" not in site.log()
