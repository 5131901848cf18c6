"""Has a release make a site, and keeps what it stored and what it served in a folder of its name.

    .venv/bin/python -m tests.upgrades.record 0.1.0 f1c6189

It needs git and PostgreSQL. Run it once for each release, and commit the folder: see README.md.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.support.servers import Postgres
from tests.support.site import Site, run_command

from .people import PASSWORD, Person, email
from .story import Story, addresses_by_person

HERE = Path(__file__).parent
# The site is made in the past, so that it is equally old and settled whenever the tests open it.
MADE_AT = datetime(2020, 3, 2, 9, tzinfo=UTC)
CLOCK = """
import time, time_machine
time_machine.travel(time.time() - {seconds}, tick=True).start()
time.time()  # the clock starts to tick when it is first read
"""
CLIENT = ["evaluation", *(f"challenge_platform/{part}" for part in ["__init__.py", "__main__.py", "cli"])]
CLIENT += ["challenge_platform/client", "challenge_platform/core/refusals.py"]


def anonymous(member):
    if "__pycache__" in member.name:
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(MADE_AT.timestamp()), deep=False)


def pack(folder, names, archive):
    """One solid archive, in which the many copies of a file take the room of one."""
    with tarfile.open(archive, "w:xz", preset=8) as tar:
        for name in names:
            tar.add(folder / name, name, filter=anonymous)


def command(environment, *arguments):
    done = run_command(*arguments, environment=environment)
    assert done.returncode == 0, done.stderr


def make_site(environment, folder):
    """Returns the story, whose last entry is still waiting for a worker."""
    admin = ["--email", email("admin"), "--name", "Test Admin", "--affiliation", "Test Institute"]
    command(environment, "create-admin", *admin, "--password", PASSWORD)
    with Site(environment) as site:
        story = Story(site.url)
        story.run()
        (folder / "bundle.zip").write_bytes(story.export())
        for name, content in story.publications().items():
            (folder / name).write_bytes(content)
        site.stop()
        site.arguments = ["web"]
        site.start()
        story.leave_an_entry_unscored()
    return story


def keep_stored(environment, folder):
    command(environment, "backup", folder / "backup")
    shutil.copytree(environment["DATA_DIR"], folder / "data")


def keep_served(environment, folder, story):
    """What the release itself serves from that state is what later ones must serve."""
    served = {}
    with Site(environment) as site:
        organizer = Person(site.url, story.tokens["organizer"])
        organizer.board_with("heads/validation", story.unscored)
        for key, addresses in addresses_by_person(organizer).items():
            person = Person(site.url, story.tokens.get(key))
            served[key] = {address: person.read(address) for address in addresses}
    recording = {"tokens": story.tokens, "unscored": story.unscored, "served": served}
    (folder / "recording.json").write_text(json.dumps(recording, indent=1))


def record(release, commit, scratch):
    target = HERE.resolve() / release
    code = scratch / "code"
    subprocess.run(["git", "archive", "--output", scratch / "code.tar", commit], check=True)
    shutil.unpack_archive(scratch / "code.tar", code)
    (code / "sitecustomize.py").write_text(CLOCK.format(seconds=time.time() - MADE_AT.timestamp()))
    os.chdir(code)  # `python -m` looks here first
    on_path = {"PYTHONPATH": os.pathsep.join([str(code), str(target / "plug_in")])}
    kept = scratch / "kept"
    kept.mkdir()

    environment = on_path | {"DATA_DIR": str(scratch / "sqlite")}
    story = make_site(environment, kept)
    keep_stored(environment, kept / "sqlite")
    keep_served(environment, kept / "sqlite", story)

    # The release moves that site to PostgreSQL, so both have the same files.
    with Postgres() as postgres:
        environment = on_path | {"DATA_DIR": str(scratch / "postgresql"), "DATABASE_URL": postgres.url}
        command(environment, "restore", kept / "sqlite/backup")
        keep_stored(environment, kept / "postgresql")
        dump = kept / "postgresql/database.sql"
        subprocess.run([postgres.bin / "pg_dump", "--no-owner", "--file", dump, postgres.url], check=True)
        keep_served(environment, kept / "postgresql", story)

    pack(kept, sorted(path.name for path in kept.iterdir()), target / "sites.tar.xz")
    pack(code, CLIENT, target / "client.tar.xz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(*sys.argv[1:], Path(scratch))
