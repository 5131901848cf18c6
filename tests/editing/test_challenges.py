from datetime import UTC, date, datetime, timedelta

import pytest
from allauth.account.models import EmailAddress

from challenge_platform.challenges.models import Challenge
from challenge_platform.editing import challenges, parts
from challenge_platform.editing.trials import run_trial
from challenge_platform.editing.validation import InvalidFields
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid
from challenge_platform.submissions import review
from challenge_platform.teams import membership
from challenge_platform.teams.policy import Viewer
from tests.support import make

pytestmark = pytest.mark.django_db
END = datetime(2100, 6, 1, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)


def test_only_appointed_people_create_and_they_organize_their_draft():
    with pytest.raises(Denied):
        challenges.create_challenge(make.user(), {"title": "Mine"})
    maker = make.user(may_create_challenges=True)
    challenge = challenges.create_challenge(maker, {"title": "Fetal Heads 2030"})
    assert (challenge.slug, challenge.is_public) == ("fetal-heads-2030", False)
    assert list(challenge.organizers.all()) == [maker]
    with pytest.raises(InvalidFields, match="already a challenge"):
        challenges.create_challenge(maker, {"title": "Fetal heads 2030"})


@pytest.mark.parametrize(
    "field, value, words",
    [
        ("title", " ", "required"),
        ("title", "x" * 201, "limit is 200"),
        ("title", "a\0b", "null character"),
        ("title", 7, "Give text"),
        ("slug", "Has Space", "small letters"),
        ("time_zone", "Mars/Olympus", "not a time zone"),
        ("time_zone", "../../etc/passwd", "not a time zone"),
        ("auto_approve", "false", "true or false"),
        ("questions", "Why?", "a list"),
        ("questions", ["Why?", ""], "cannot be empty"),
        ("public_data_at", date(2100, 1, 1), "no time of day"),
        ("public_data_at", END.replace(tzinfo=None), "no zone"),
        ("public_data_at", END.replace(year=9999), "Give a year"),
        ("is_public", True, "Unknown key"),
    ],
)
def test_a_bad_value_is_named_and_nothing_changes(field, value, words):
    challenge = make.challenge(is_public=False)
    with pytest.raises(InvalidFields) as refused:
        challenges.change_challenge(None, challenge, {"summary": "New", field: value})
    assert list(refused.value.faults) == [field] and words in refused.value.faults[field]
    assert challenge.summary == Challenge.objects.get().summary == ""


def test_another_challenges_organizer_can_do_nothing():
    phase, outsider = make.phase(), make.organizer(make.challenge())
    challenge = phase.challenge
    for attempt in (
        lambda: challenges.change_challenge(outsider, challenge, {"title": "Taken"}),
        lambda: challenges.set_public(outsider, challenge, False),
        lambda: challenges.delete_challenge(outsider, challenge),
        lambda: challenges.set_terms(outsider, challenge, "Other terms"),
        lambda: challenges.add_organizer(outsider, challenge, outsider.email),
        lambda: challenges.remove_organizer(outsider, challenge, make.organizer(challenge)),
        lambda: parts.add_page(outsider, challenge, {"title": "Page"}),
        lambda: parts.add_phase(outsider, phase.task, {"title": "Phase"}),
        lambda: parts.change(outsider, phase, {"own_scores": "at_once"}),
        lambda: parts.move(outsider, phase, 1),
        lambda: parts.delete(outsider, phase),
        lambda: run_trial(outsider, phase),
    ):
        with pytest.raises(Denied):
            attempt()


def test_the_short_name_is_fixed_while_public():
    challenge = make.challenge()
    with pytest.raises(InvalidFields, match="fixed"):
        challenges.change_challenge(None, challenge, {"slug": "other"})
    challenges.set_public(None, challenge, False)
    challenges.change_challenge(None, challenge, {"slug": "other"})
    assert challenge.slug == "other"


def test_references_never_become_public_while_a_phase_takes_entries():
    phase = make.phase()
    challenge, organizer = phase.challenge, make.organizer(phase.challenge)

    def release(at):
        challenges.change_challenge(organizer, challenge, {"public_data_at": at})

    with pytest.raises(InvalidFields, match="has no closing time"):
        release(END)
    parts.change(organizer, phase, {"closes_at": END - SECOND})
    review.allow(organizer, phase, make.team(challenge), "A power cut", closes_at=END)
    with pytest.raises(InvalidFields, match="takes entries until 1 Jun 2100, 12:00 UTC"):
        release(END - SECOND)
    release(END)

    for closes_at in (END + SECOND, None):
        with pytest.raises(InvalidFields, match="references would be public"):
            parts.change(organizer, phase, {"closes_at": closes_at})
        with pytest.raises(InvalidFields, match="references would be public"):
            parts.add_phase(organizer, phase.task, {"title": "Late", "closes_at": closes_at})


def test_a_published_phase_does_not_hold_up_the_release():
    phase = make.phase(published_at=END)
    challenges.change_challenge(None, phase.challenge, {"public_data_at": END})
    assert Challenge.objects.get().public_data_at == END


def test_changed_terms_are_accepted_again_but_other_line_ends_are_no_change():
    challenge = make.challenge(terms="One.\nTwo.")
    captain = make.team(challenge).captain
    assert challenges.set_terms(None, challenge, "One.\r\nTwo.\r\n").version == 1
    assert Viewer(captain, challenge).terms_to_accept is None
    challenges.set_terms(None, challenge, "Three.")
    assert Viewer(captain, challenge).terms_to_accept.version == 2
    assert challenge.terms.get(version=1).text == "One.\nTwo."


def test_a_drafts_terms_stay_at_version_1():
    challenge = make.challenge(is_public=False)
    challenges.set_terms(None, challenge, "Better words.")
    assert list(challenge.terms.values_list("version", "text")) == [(1, "Better words.")]


def test_an_organizer_has_a_verified_address_and_never_competed_here():
    phase = make.phase()
    challenge, team, unverified = phase.challenge, make.team(phase.challenge, members=2), make.user()
    EmailAddress.objects.filter(user=unverified).update(verified=False)
    make.submission(phase, team)
    membership.remove_member(team.members[1], team.memberships.get(user=team.members[1]))

    for email in ("nobody@example.org", unverified.email, make.user(is_active=False).email):
        with pytest.raises(Invalid, match="verified address"):
            challenges.add_organizer(None, challenge, email)
    for person in team.members:
        with pytest.raises(Conflict, match="competes here"):
            challenges.add_organizer(None, challenge, person.email)

    first, second = make.organizer(challenge), make.user()
    with pytest.raises(Conflict, match="needs an organizer"):
        challenges.remove_organizer(first, challenge, first)
    challenges.add_organizer(first, challenge, second.email.upper())
    challenges.remove_organizer(first, challenge, first)
    assert list(challenge.organizers.all()) == [second]
    assert not challenge.audit_log.filter(summary__contains=second.name)


def test_a_draft_is_deleted_with_its_trials_and_its_log_stays():
    phase = make.phase()
    challenge, organizer = phase.challenge, make.organizer(phase.challenge)
    make.dataset(challenge)
    run_trial(organizer, phase)
    make.run_jobs()
    with pytest.raises(Conflict, match="Only a draft"):
        challenges.delete_challenge(organizer, challenge)
    challenges.set_public(organizer, challenge, False)
    challenges.delete_challenge(organizer, challenge)
    assert not Challenge.objects.exists()
    assert challenge.audit_log.first().action == "challenge.delete"


def test_a_challenge_with_entries_can_be_neither_hidden_nor_deleted():
    phase = make.phase()
    make.submission(phase, make.team(phase.challenge))
    with pytest.raises(Conflict, match="stays public"):
        challenges.set_public(None, phase.challenge, False)
    Challenge.objects.update(is_public=False)
    with pytest.raises(Conflict, match="holds submissions"):
        challenges.delete_challenge(None, phase.challenge)
    assert phase.submissions.count() == 1
