import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import time_machine
from pydicom.data import get_testdata_file

from challenge_platform.accounts.models import Mail
from challenge_platform.datasets.services import change_dataset, clear_findings
from challenge_platform.datasets.tasks import announce_releases
from challenge_platform.references.release import clear_reference
from challenge_platform.references.services import rescore
from challenge_platform.teams import applications
from tests.support import make

pytestmark = pytest.mark.django_db

RELEASE = datetime(2021, 3, 17, tzinfo=UTC)
SECOND = timedelta(seconds=1)


def test_data_opens_at_the_instant_of_its_release(signed_in):
    challenge = make.challenge()
    url = make.dataset(challenge, release_at=RELEASE).get_absolute_url()
    client = signed_in(make.team(challenge).captain)
    with time_machine.travel(RELEASE - SECOND, tick=False):
        refused = client.get(url)
    assert refused.status_code == 403 and "17 Mar 2021, 00:00 UTC" in refused.text
    with time_machine.travel(RELEASE, tick=False):
        assert client.get(url).getvalue() == b"0123456789"


def test_only_approved_members_download_and_revoking_ends_it(signed_in):
    challenge = make.challenge()
    url, team = make.dataset(challenge).get_absolute_url(), make.team(challenge)
    assert signed_in().get(url).url.startswith("/accounts/login/")
    for person in (
        make.user(),
        make.team(challenge, state="pending").captain,
        make.team(make.challenge()).captain,
    ):
        assert signed_in(person).get(url).status_code == 403
    client = signed_in(team.captain)
    assert client.get(url).status_code == 200
    applications.revoke_team(make.organizer(challenge), team, "Shared the data")
    assert client.get(url).status_code == 403
    assert challenge.downloads.count() == 1


def test_a_download_is_logged_shows_its_hash_and_resumes(signed_in):
    challenge = make.challenge()
    dataset, team = make.dataset(challenge), make.team(challenge)
    client, digest = signed_in(team.captain), hashlib.sha256(b"0123456789").hexdigest()
    assert digest in client.get(challenge.get_absolute_url() + "data/").text
    rest = client.get(dataset.get_absolute_url(), headers={"Range": "bytes=6-"})
    assert (rest.status_code, rest["Content-Range"], rest.getvalue()) == (206, "bytes 6-9/10", b"6789")
    logged = challenge.downloads.get()
    assert (logged.user, logged.team_name, logged.sha256, logged.resumed) == (
        team.captain,
        team.name,
        digest,
        True,
    )


def test_references_and_data_become_public_at_the_instant_set(signed_in):
    challenge = make.challenge(public_data_at=RELEASE)
    reference = make.phase(challenge).get_absolute_url() + "reference/"
    dataset = make.dataset(challenge, release_at=RELEASE - timedelta(days=9)).get_absolute_url()
    undated = make.dataset(challenge, name="later.bin", release_at=None).get_absolute_url()
    member, stranger = signed_in(make.team(challenge).captain), signed_in()
    with time_machine.travel(RELEASE - SECOND, tick=False):
        assert member.get(reference).status_code == 403
        assert stranger.get(dataset).status_code == 302
    with time_machine.travel(RELEASE, tick=False):
        assert [stranger.get(url).status_code for url in (reference, dataset, undated)] == [200, 200, 404]


def test_a_release_is_announced_once_to_approved_members():
    challenge = make.challenge()
    make.dataset(challenge, release_at=RELEASE)
    make.run_jobs()
    team = make.team(challenge)
    make.team(challenge, state="pending")
    announcements = Mail.objects.filter(subject__contains="data released")
    with time_machine.travel(RELEASE - SECOND, tick=False):
        announce_releases()
    assert not announcements.exists()
    announce_releases()
    announce_releases()
    assert [mail.to for mail in announcements.all()] == [team.captain.email]


def test_a_file_with_identifying_headers_is_held_until_an_organizer_clears_it(signed_in):
    challenge = make.challenge()
    organizer, client = make.organizer(challenge), signed_in(make.team(challenge).captain)
    named = Path(get_testdata_file("CT_small.dcm", download=False)).read_bytes()
    dataset = make.dataset(challenge, make.zipped({"case.dcm": named}), "images.zip")
    assert client.get(dataset.get_absolute_url()).status_code == 403
    assert "held back" in Mail.objects.get(to=organizer.email).subject
    clear_findings(organizer, dataset, "The names are pseudonyms")
    assert client.get(dataset.get_absolute_url()).status_code == 200


def test_so_is_a_reference_and_rescoring_does_not_hold_it_again(client):
    named = Path(get_testdata_file("CT_small.dcm", download=False)).read_bytes()
    files = {"task.toml": 'kind = "reconstruction"', "truth/case.dcm": named}
    phase = make.phase(make.challenge(public_data_at=RELEASE), reference=make.zipped(files))
    organizer, url = make.organizer(phase.challenge), phase.get_absolute_url() + "reference/"
    assert client.get(url).status_code == 302
    clear_reference(organizer, phase, "The names are pseudonyms")
    rescore(organizer, phase, "A new evaluator")
    make.run_jobs()
    assert phase.references.latest("pk").state == "accepted" and client.get(url).status_code == 200


def test_a_release_that_is_put_off_is_announced_again():
    challenge = make.challenge()
    make.team(challenge)
    dataset, later = make.dataset(challenge), challenge.created_at + timedelta(days=1)
    announce_releases()
    dataset.refresh_from_db()
    change_dataset(None, dataset, release_at=later)
    with time_machine.travel(later):
        announce_releases()
    assert Mail.objects.filter(subject__contains="data released").count() == 2
