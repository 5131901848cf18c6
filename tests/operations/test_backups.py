import json
import shutil
import stat
from datetime import UTC, datetime

import httpx
import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import IntegrityError, connection

from challenge_platform.accounts.models import User
from challenge_platform.accounts.tokens import create_token
from challenge_platform.challenges.models import AuditEntry
from challenge_platform.datasets.models import Dataset
from challenge_platform.interfaces.operations.backups import back_up, restore
from challenge_platform.interfaces.operations.doctor import is_migrated
from challenge_platform.leaderboards import freezing, publishing
from challenge_platform.plumbing.core.refusals import Conflict, Invalid
from challenge_platform.plumbing.files import services as files
from challenge_platform.plumbing.files.models import StoredFile
from challenge_platform.submissions.models import Submission
from tests.support import make
from tests.support.servers import Postgres
from tests.support.site import Site, run_command

pytestmark = pytest.mark.django_db(transaction=True)

INSTANT = datetime(2026, 5, 31, 23, 59, 59, 999_001, UTC)


@pytest.fixture
def entry():
    phase = make.phase(**make.OPEN_BOARD)
    made = make.submission(phase, make.team(phase.challenge, "Test Team Zoë\u2028二"), error=6.37e-6)
    Submission.objects.update(confirmed_at=INSTANT)
    make.dataset(phase.challenge)
    make.run_jobs()
    return made


@pytest.fixture
def backup(entry, tmp_path):
    back_up(tmp_path / "backup")
    return tmp_path / "backup"


def lose_everything():
    for file in StoredFile.objects.all():
        default_storage.delete(file.key)
    call_command("flush", interactive=False)


def every_row():
    rows = {}
    for model in apps.get_models(include_auto_created=True):
        if model._meta.app_label not in ("auth", "contenttypes") and model.__name__ != "Pulse":
            # Nothing refers to the ids of many-to-many rows.
            fields = [field.attname for field in model._meta.concrete_fields][
                bool(model._meta.auto_created) :
            ]
            rows[model] = list(model._base_manager.order_by("pk").values(*fields))
    return rows


def test_every_row_and_file_comes_back_exactly(entry, tmp_path):
    SocialAccount.objects.create(user=entry.uploaded_by, provider="test", uid="1")  # its times set themselves
    freezing.freeze(None, entry.phase)
    make.run_jobs()
    publishing.publish(make.user(is_admin=True), entry.phase)
    make.run_jobs()
    files.discard(*files.unused())
    before = every_row()
    back_up(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
    lose_everything()
    restore(tmp_path)
    assert every_row() == before
    assert Submission.objects.get().confirmed_at == INSTANT
    for file in StoredFile.objects.all():
        files.verify(file)
    assert make.user().pk > max(row["id"] for row in before[User])


def test_what_changes_during_a_backup_does_not_spoil_it(entry, tmp_path):
    def meanwhile(stored, _):
        dataset = Dataset.objects.get()
        dataset.delete()
        files.discard(dataset.file)
        return stored

    assert not back_up(tmp_path, meanwhile).lost_files
    lose_everything()
    restore(tmp_path)
    files.verify(Dataset.objects.get().file)


def test_a_lost_file_is_named_and_the_rest_is_saved(entry, tmp_path, site_environment):
    default_storage.delete(entry.file.key)
    done = run_command("backup", tmp_path, environment=site_environment)
    assert done.returncode == 1 and entry.file.key in done.stderr
    lose_everything()
    assert restore(tmp_path).lost_files == [entry.file.key]
    assert Submission.objects.get().state == "scored"


def test_neither_a_site_nor_a_backup_is_overwritten(backup):
    with pytest.raises(Conflict, match="site is not empty"):
        restore(backup)
    with pytest.raises(Conflict, match="folder of its own"):
        back_up(backup)
    assert (backup / "manifest.json").exists()


def test_a_bad_backup_is_refused_and_leaves_the_site_empty(backup, entry, tmp_path):
    file = f"files/{entry.file.key}"
    lose_everything()
    manifest = json.loads((backup / "manifest.json").read_text())
    faults = [
        (file, "other bytes", "does not have its SHA-256"),
        (file, None, "is missing"),
        ("rows.jsonl.gz", "", "does not have its SHA-256"),
        ("secret_key", "another", "does not have its SHA-256"),
        ("manifest.json", None, "not a finished one"),
        ("manifest.json", "{", "is damaged"),
        ("manifest.json", json.dumps({"format": 2}), "has format 2"),
        ("manifest.json", json.dumps(manifest | {"migrations": []}), "is damaged"),
        ("manifest.json", json.dumps(manifest | {"migrations": ["teams.9999_later"]}), "is newer than"),
        ("manifest.json", json.dumps(manifest | {"rows": {}}), "Nothing was kept"),
    ]
    for number, (name, content, message) in enumerate(faults):
        copy = shutil.copytree(backup, tmp_path / str(number))
        (copy / name).unlink()
        if content is not None:
            (copy / name).write_text(content)
        with pytest.raises(Invalid, match=message):
            restore(copy)
        assert not User.objects.exists() and not AuditEntry.objects.exists()


def test_a_backup_from_before_a_library_s_migrations_is_migrated(entry, tmp_path):
    EmailAddress.objects.update_or_create(user=entry.uploaded_by, defaults={"email": "Mixed@Example.org"})
    back_up(tmp_path)
    # allauth's next migration puts addresses in lower case, and none after it changes a column's name.
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    others = [name for name in manifest["migrations"] if not name.startswith("account.")]
    manifest["migrations"] = [*others, "account.0005_emailaddress_idx_upper_email"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))

    lose_everything()  # the empty tables that remain are newer than the backup
    restore(tmp_path)
    assert is_migrated()
    assert EmailAddress.objects.get(user=entry.uploaded_by).email == "mixed@example.org"
    assert Submission.objects.get().confirmed_at == INSTANT
    with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {AuditEntry._meta.db_table}")


def test_another_secret_key_is_refused(backup, monkeypatch):
    lose_everything()
    monkeypatch.setenv("SECRET_KEY", "another test key")
    with pytest.raises(Conflict, match="SECRET_KEY differs"):
        restore(backup)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs TEST_DATABASE=postgresql")
def test_a_move_leaves_no_stale_sqlite_site_to_be_backed_up(backup, settings, tmp_path):
    lose_everything()
    settings.SQLITE_FILE = tmp_path / "site.sqlite3"
    settings.SQLITE_FILE.write_text("the old site")
    with pytest.raises(Conflict, match="new data folder"):
        restore(backup)


def test_a_mistyped_data_folder_gives_no_empty_backup(tmp_path):
    done = run_command("backup", tmp_path / "backup", "--data-dir", tmp_path / "typo")
    assert done.returncode == 1 and "Check --data-dir" in done.stderr


@pytest.mark.skipif(connection.vendor != "sqlite", reason="starts from SQLite")
def test_a_site_moves_from_sqlite_and_a_folder_to_postgresql_and_s3(entry, signed_in, seaweed, tmp_path):
    token, session = (
        create_token(entry.uploaded_by, "test"),
        signed_in(entry.uploaded_by).cookies["sessionid"],
    )
    back_up(tmp_path / "backup")
    with Postgres() as postgres:
        new = {"DATA_DIR": str(tmp_path / "new"), "DATABASE_URL": postgres.url} | seaweed.new_bucket()
        done = run_command("restore", tmp_path / "backup", environment=new)
        assert done.returncode == 0, done.stderr
        assert not list((tmp_path / "new/files").iterdir())
        with Site(new, "web") as site, httpx.Client(base_url=site.url, timeout=60) as http:
            assert "Sign out" in http.get("/", headers={"Cookie": f"sessionid={session.value}"}).text
            http.headers["Authorization"] = f"Token {token}"
            submissions = f"/api/v1{entry.phase.get_absolute_url()}submissions/"
            moved = http.get(f"{submissions}{entry.pk}/").json()
            assert moved["confirmed_at"] == "2026-05-31T23:59:59.999001Z"
            assert moved["scores"] == entry.current_result().scores
            assert http.get(f"{submissions}{entry.pk}/file/").content == make.results(6.37e-6).read()
            again = http.post(submissions, data={"confirm": "true"}, files={"file": make.results()})
            assert again.json()["attempt"] == 2
