import hashlib
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
import time_machine
from django.core.files.base import ContentFile
from django.db import IntegrityError

from challenge_platform.accounts.models import Mail
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid, Refusal
from challenge_platform.plumbing.files.services import unused
from challenge_platform.submissions import review, services
from challenge_platform.submissions.attempts import attempts_of
from challenge_platform.teams import applications, membership
from tests.support import make
from tests.support.races import at_once

pytestmark = pytest.mark.django_db

OPENS, CLOSES = datetime(2021, 5, 17, tzinfo=UTC), datetime(2021, 6, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)


def at(instant):
    return time_machine.travel(instant, tick=False)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "limits, accepted", [({}, 1), ({"max_submissions": 3}, 3), ({"max_submissions": 0, "max_per_day": 2}, 2)]
)
def test_twenty_submissions_at_once_never_pass_the_limit(limits, accepted):
    phase = make.phase(**limits)
    for _ in range(3):
        team = make.team(phase.challenge, members=4)
        outcomes = at_once([lambda m=m: services.submit(m, phase, make.results()) for m in team.members * 5])
        assert sum(isinstance(outcome, Conflict) for outcome in outcomes) == 20 - accepted
        assert team.submissions.count() == accepted
    assert not unused().exists()


@pytest.mark.django_db(transaction=True)
def test_one_upload_confirmed_by_many_spends_one_attempt():
    phase = make.phase(max_submissions=5)
    team = make.team(phase.challenge, members=4)
    upload = services.upload(team.captain, phase, make.results())
    outcomes = at_once([lambda m=m: services.confirm(m, upload) for m in team.members * 2])
    assert sum(isinstance(outcome, Conflict) for outcome in outcomes) == 7
    assert attempts_of(team, phase).left == 4


def test_the_database_itself_refuses_a_second_holder_of_an_attempt():
    phase = make.phase()
    entry = make.submission(phase, make.team(phase.challenge))
    entry.pk, entry._state.adding = None, True
    with pytest.raises(IntegrityError):
        entry.save()


@pytest.mark.parametrize(
    "instant, refusal",
    [(OPENS - SECOND, "opens on 17 May"), (OPENS, ""), (CLOSES - SECOND, ""), (CLOSES, "closed on 1 Jun")],
)
def test_the_window_at_its_edges(instant, refusal):
    phase = make.phase(opens_at=OPENS, closes_at=CLOSES)
    team = make.team(phase.challenge)
    with at(instant):
        if refusal:
            with pytest.raises(Denied, match=refusal):
                services.submit(team.captain, phase, make.results())
        else:
            assert services.submit(team.captain, phase, make.results()).confirmed_at == instant


def test_the_confirmation_meets_the_deadline_and_the_check_need_not():
    phase = make.phase(closes_at=CLOSES, max_submissions=2)
    team = make.team(phase.challenge)
    with at(CLOSES - SECOND):
        in_time, late = (services.upload(team.captain, phase, make.results()) for _ in range(2))
        services.confirm(team.captain, in_time)
    with at(CLOSES), pytest.raises(Denied):
        services.confirm(team.captain, late)
    make.run_jobs()
    assert sorted(team.submissions.values_list("state", flat=True)) == ["checked", "scored"]


def test_an_extension_and_an_extra_attempt_are_for_one_team():
    phase = make.phase(closes_at=CLOSES)
    team, rival = make.team(phase.challenge), make.team(phase.challenge)
    extended = CLOSES + timedelta(hours=2)
    with at(CLOSES):
        with pytest.raises(Invalid, match="could not use this"):
            review.allow(make.organizer(phase.challenge), phase, team, "Power cut", extra_attempts=1)
        review.allow(make.organizer(phase.challenge), phase, team, "Power cut", extended, extra_attempts=2)
    with at(extended - SECOND):
        make.submission(phase, team)
        make.submission(phase, team)
        with pytest.raises(Denied):
            make.submission(phase, rival)
    with at(extended), pytest.raises(Denied):
        make.submission(phase, team)
    assert attempts_of(team, phase).left == 1


def test_a_day_ends_at_midnight_in_the_challenges_zone():
    phase = make.phase(make.challenge(time_zone="America/Chicago"), max_submissions=0, max_per_day=1)
    team, midnight = make.team(phase.challenge), datetime(2021, 5, 20, 5, tzinfo=UTC)
    with at(midnight - timedelta(hours=23)):
        make.submission(phase, team)
    with at(midnight - SECOND), pytest.raises(Conflict, match="today"):
        make.submission(phase, team)
    with at(midnight):
        assert make.submission(phase, team).attempt == 2


def test_the_receipt_goes_to_every_member_with_time_and_hash():
    phase = make.phase()
    team = make.team(phase.challenge, members=2)
    with at(OPENS + SECOND):
        make.submission(phase, team)
    receipts = Mail.objects.filter(subject__contains="receipt")
    assert {mail.to for mail in receipts} == {member.email for member in team.members}
    assert hashlib.sha256(make.results().read()).hexdigest() in receipts[0].body
    assert "17 May 2021, 00:00:01 UTC" in receipts[0].body


@pytest.mark.parametrize("note, message", [(None, "needs a technical note"), (b"PK\3\4", "must be a PDF")])
def test_a_missing_or_wrong_note_spends_nothing(note, message):
    phase = make.phase(note_required=True)
    team = make.team(phase.challenge)
    with pytest.raises(Invalid, match=message):
        services.submit(team.captain, phase, make.results(), note and ContentFile(note, "note.docx"))
    assert not team.submissions.exists()


def test_a_confirmed_submission_cannot_be_withdrawn_but_can_be_voided():
    phase = make.phase()
    team = make.team(phase.challenge)
    entry = make.submission(phase, team)
    with pytest.raises(Conflict, match="cannot be withdrawn"):
        services.discard_upload(team.captain, entry)
    with pytest.raises(Denied):
        review.void(team.captain, entry, "Second thoughts")
    review.void(make.organizer(phase.challenge), entry, "Sent to the wrong phase")
    assert make.submission(phase, team).state == "scored"


def test_nobody_confirms_for_another_team_and_only_organizers_enter_baselines():
    phase = make.phase()
    organizer, team, rival = (
        make.organizer(phase.challenge),
        make.team(phase.challenge),
        make.team(phase.challenge),
    )
    upload = services.upload(team.captain, phase, make.results())
    for person in (rival.captain, organizer):
        with pytest.raises(Denied):
            services.confirm(person, upload)
    baseline = applications.baseline_team(organizer, phase.challenge, "FBP")
    with pytest.raises(Denied):
        services.submit(team.captain, phase, make.results(), team=baseline)
    assert [services.submit(organizer, phase, make.results(), team=baseline).attempt for _ in "ab"] == [1, 2]


def test_old_unconfirmed_uploads_make_room_and_confirmed_ones_never_do():
    phase = make.phase()
    team = make.team(phase.challenge)
    entry = make.submission(phase, team)
    for _ in range(services.UNCONFIRMED_KEPT + 3):
        services.upload(team.captain, phase, make.results())
    assert team.submissions.count() == services.UNCONFIRMED_KEPT + 1
    assert team.submissions.last() == entry
    assert not unused().exists()


def test_identical_files_from_different_teams_are_flagged():
    phase = make.phase()
    for name, error in [("A", 0.5), ("B", 0.5), ("C", 0.25)]:
        make.submission(phase, make.team(phase.challenge, name), error)
    flagged = review.flag_identical(phase.submissions.all()).filter(is_identical=True)
    assert {entry.team.name for entry in flagged} == {"A", "B"}


def test_a_request_that_is_sent_twice_spends_one_attempt():
    phase = make.phase(max_submissions=2)
    team, file = make.team(phase.challenge), make.stored(make.results().read(), "results.npy")
    services.submit(team.captain, phase, file)
    with pytest.raises(Conflict, match="already been submitted"):
        services.submit(team.captain, phase, file)
    assert attempts_of(team, phase).left == 1


@pytest.mark.parametrize("change", [applications.disqualify_team, applications.revoke_team])
def test_a_decision_made_while_the_file_is_stored_still_stops_it(change, monkeypatch):
    phase = make.phase()
    team, store = make.team(phase.challenge), services.store

    def slow_store(*args):
        change(make.organizer(phase.challenge), team, "Two accounts")
        return store(*args)

    monkeypatch.setattr(services, "store", slow_store)
    with pytest.raises(Denied):
        services.submit(team.captain, phase, make.results())
    assert not team.submissions.exists()


@pytest.mark.django_db(transaction=True)
def test_the_last_member_leaves_as_an_upload_is_confirmed():
    """One of them comes first, and neither meets a deadlock."""
    phase = make.phase()
    for _ in range(10):
        team = make.team(phase.challenge)
        member, upload = team.memberships.get(), services.upload(team.captain, phase, make.results())
        confirmed, _ = at_once(
            [
                partial(services.confirm, team.captain, upload),
                partial(membership.remove_member, team.captain, member),
            ]
        )
        kept = not isinstance(confirmed, Refusal)
        assert phase.submissions.filter(pk=upload.pk, state="queued").exists() == kept
        assert phase.challenge.memberships.filter(user=team.captain).exists() == kept


@pytest.mark.django_db(transaction=True)
def test_an_old_upload_that_is_confirmed_as_it_makes_room_is_kept(monkeypatch):
    monkeypatch.setattr(services, "UNCONFIRMED_KEPT", 1)
    phase = make.phase(max_submissions=0)
    team = make.team(phase.challenge)
    for _ in range(10):
        old = services.upload(team.captain, phase, make.results())
        confirmed, _ = at_once(
            [
                partial(services.confirm, team.captain, old),
                partial(services.upload, team.captain, phase, make.results()),
            ]
        )
        assert team.submissions.filter(pk=old.pk).exists() == (not isinstance(confirmed, Refusal))


def test_an_upload_whose_check_failed_on_our_side_can_still_meet_the_deadline():
    phase = make.phase()
    team = make.team(phase.challenge)
    upload = services.upload(team.captain, phase, make.results())
    team.submissions.update(state="failed")
    services.confirm(team.captain, upload)
    make.run_jobs()
    assert team.submissions.get().state == "scored"


def test_a_file_that_is_refused_after_the_deadline_leads_to_the_organizers(signed_in):
    phase = make.phase(closes_at=CLOSES)
    team = make.team(phase.challenge, "Hasty")
    with at(CLOSES - SECOND):
        entry = make.submission(phase, team, file=ContentFile(b"no array", "results.npy"), score=False)
    make.run_jobs()
    assert "ask the organizers for an extension" in Mail.objects.get(subject__contains="did not count").body
    page = signed_in(team.captain).get(entry.get_absolute_url()).text
    assert "closed on 1 Jun" in page and "Upload another" not in page
    manage = signed_in(make.organizer(phase.challenge)).get(phase.get_absolute_url() + "leaderboard/manage/")
    assert "“Hasty” submitted in time, but nothing in the right format" in manage.text
