"""Rows and backups outlive a release that moves a model to another app, and renames its table."""

import os
import subprocess
import sys

from tests.support.site import run_command

SETTINGS = """
from challenge_platform.settings import *
INSTALLED_APPS += {apps}
"""
NOTE = """
from django.db import models

class Note(models.Model):
    {column} = models.TextField()
"""
MIGRATION = """
from django.db import migrations, models

def note(column):
    key = models.BigAutoField(primary_key=True)
    return migrations.CreateModel("Note", [("id", key), (column, models.TextField())])

def in_name_only(operation):
    return migrations.SeparateDatabaseAndState(state_operations=[operation])

class Migration(migrations.Migration):
    dependencies = {after}
    operations = [{operations}]
"""
CREATE = MIGRATION.format(after=[], operations='note("text")')
GIVE = MIGRATION.format(
    after=[("desk", "0001_create")],
    operations="""
        migrations.AlterModelTable("Note", "shelf_note"),
        in_name_only(migrations.DeleteModel("Note")),
    """,
)
TAKE = MIGRATION.format(
    after=[("desk", "0002_give")],
    operations='in_name_only(note("text")), migrations.RenameField("Note", "text", "body")',
)
OLDER = {
    "release.py": SETTINGS.format(apps=["desk"]),
    "desk/models.py": NOTE.format(column="text"),
    "desk/migrations/__init__.py": "",
    "desk/migrations/0001_create.py": CREATE,
}
NEWER = OLDER | {
    "release.py": SETTINGS.format(apps=["desk", "shelf"]),
    "desk/models.py": "",
    "desk/migrations/0002_give.py": GIVE,
    "shelf/models.py": NOTE.format(column="body"),
    "shelf/migrations/__init__.py": "",
    "shelf/migrations/0001_take.py": TAKE,
}


def installed(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return {"PYTHONPATH": str(folder), "DJANGO_SETTINGS_MODULE": "release"}


def succeeds(environment, *arguments):
    done = run_command(*arguments, environment=environment)
    assert done.returncode == 0, done.stderr


def shell(environment, code):
    command = [sys.executable, "-m", "django", "shell", "--verbosity", "0", "--command", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_it_is_restored_by_the_newer_release_and_not_the_other_way_round(new_environment, tmp_path):
    older = new_environment() | installed(OLDER, tmp_path / "older")
    succeeds(older, "migrate")
    shell(older, "Note.objects.create(text='first')")
    succeeds(older, "backup", tmp_path / "old-backup")

    newer = new_environment() | installed(NEWER, tmp_path / "newer")
    succeeds(newer, "restore", tmp_path / "old-backup")
    notes = shell(
        newer, "Note.objects.create(body='second'); print(*Note.objects.order_by('pk').values_list())"
    )
    assert notes == "(1, 'first') (2, 'second')\n"

    succeeds(newer, "backup", tmp_path / "new-backup")
    refused = run_command("restore", "--check", tmp_path / "new-backup", environment=older)
    assert refused.returncode == 1
    assert "newer than what is installed: it needs the migration desk.0002_give" in refused.stderr


ROWS_BEFORE_THE_MOVE = """
from challenge_platform.interfaces.operations import schema

before = [("jobs", "0001_initial"), ("organizing", "0001_initial"), ("datasets", "0002_searches")]
model = schema.build_as_of(before).get_model
user = model("accounts.User").objects.create(email="organizer@example.org")
file = model("files.StoredFile").objects.create(size=1, name="upload.zip")
challenge = model("challenges.Challenge").objects.create(slug="challenge")
phase = challenge.tasks.create(slug="task").phases.create(slug="phase")
reference = phase.references.create(file=file)
model("organizing.Arrangement").objects.create(file=file, reference=reference, actor=user, survey={})
model("datasets.ReferenceSearch").objects.create(reference=reference, steps=7)
"""
ROWS_AFTER_THE_MOVE = """
reference = Reference.objects.get()
print(reference.arrangement.file.name, reference.search.steps)
"""


def test_the_references_app_takes_over_its_tables_with_their_rows(new_environment):
    site = new_environment() | {"DJANGO_SETTINGS_MODULE": "challenge_platform.settings"}
    shell(site, ROWS_BEFORE_THE_MOVE)
    succeeds(site, "migrate")
    assert shell(site, ROWS_AFTER_THE_MOVE) == "upload.zip 7\n"
