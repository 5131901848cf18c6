from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from challenge_platform.plumbing.files.services import unused
from challenge_platform.plumbing.jobs.models import Job
from challenge_platform.references.services import add_reference
from challenge_platform.results import drawing, pictures
from challenge_platform.results.models import Picture
from challenge_platform.results.tasks import forget_pictures
from tests.support import make
from tests.support.results import drawn

pytestmark = pytest.mark.django_db


@pytest.fixture
def phase():
    return make.phase()


@pytest.fixture
def client(signed_in, phase):
    return signed_in(make.organizer(phase.challenge))


def thumbnail(phase, case=0):
    return f"{phase.get_absolute_url()}cases/thumbnail.png?case={case}"


def test_a_picture_is_drawn_once(phase, client):
    waiting = [client.get(thumbnail(phase)) for _ in range(3)]
    assert {(answer.status_code, answer["Cache-Control"]) for answer in waiting} == {
        (202, "private, no-store")
    }
    drawn(client, thumbnail(phase))
    drawn(client, thumbnail(phase) + "&v=anything")
    assert Job.objects.filter(kind="draw").count() == 1
    assert client.get(thumbnail(phase))["Cache-Control"].startswith("private")


def test_a_corrected_reference_gets_new_pictures(phase, client):
    before = drawn(client, thumbnail(phase)).tobytes()
    add_reference(None, phase, make.stored(make.reference_zip(1 - make.TRUTH)))
    make.run_jobs()
    assert drawn(client, thumbnail(phase)).tobytes() != before


def test_a_failure_is_told_and_later_tried_again(phase, client, monkeypatch, settings):
    settings.JOB_RETRY_SECONDS = 0
    with monkeypatch.context() as broken:
        broken.setitem(drawing.KINDS, "thumbnail", lambda picture, case: 1 / 0)
        client.get(thumbnail(phase))
        make.run_jobs()
    answer = client.get(thumbnail(phase))
    assert answer.status_code == 409 and "could not be drawn" in answer.text
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        forget_pictures()
        drawn(client, thumbnail(phase))


def test_old_pictures_free_their_files(phase, client):
    drawn(client, thumbnail(phase))
    file = Picture.objects.get().file
    for days, freed in (29, False), (31, True):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            forget_pictures()
        assert (file in unused()) == freed


@time_machine.travel("2030-01-01 12:00Z")
def test_only_new_pictures_count_towards_the_limit(signed_in, monkeypatch):
    monkeypatch.setattr(pictures, "NEW_PER_HOUR", 2)
    phase = make.phase()
    client = signed_in(make.organizer(phase.challenge))
    assert [client.get(thumbnail(phase, case)).status_code for case in (0, 0, 1, 2, 1)] == [202] * 3 + [
        429,
        202,
    ]


def test_stepping_through_two_entries_fetches_each_once(phase, client, monkeypatch):
    entries = [make.submission(phase, make.team(phase.challenge)) for _ in range(3)]
    fetched, fetch = [], drawing.local_path
    monkeypatch.setattr(drawing, "local_path", lambda file: fetched.append(file) or fetch(file))
    for entry, case in (0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2):
        drawn(client, f"{phase.get_absolute_url()}cases/picture.png?entry={entries[entry].pk}&case={case}")
    assert fetched == [entries[index].file for index in (0, 1, 2, 0)]
