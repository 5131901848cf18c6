"""Automatic approval never undoes a rejection or a removal."""

from importlib import import_module

import pytest
from django.apps import apps

from challenge_platform.teams import applications, membership
from challenge_platform.teams.policy import Viewer, why_not_approved
from tests.support import make

pytestmark = pytest.mark.django_db


def turned_away(how):
    """A person with no team, and their challenge, which now approves automatically."""
    challenge = make.challenge(terms=None)
    organizer = make.organizer(challenge)
    team = make.team(challenge, state="pending" if how == "rejected" else "approved", members=2)
    person = team.members[1]
    if how == "rejected":
        applications.reject_team(organizer, team, "No affiliation")
    actors = {"removed by an organizer": organizer, "removed by the captain": team.captain}
    challenge.auto_approve = True
    challenge.save()
    if how != "rejected":
        membership.remove_member(actors.get(how, person), team.memberships.get(user=person))
    return person, challenge


def leave(person):
    for member in person.memberships.all():
        membership.remove_member(person, member)


def enter(way, person, challenge):
    leave(person)
    if way == "founds a team":
        team = membership.found_team(person, challenge, "Fresh start")
        applications.apply(person, team, [], "", None)
        return
    team = make.team(challenge, state="draft")
    if way == "joins before the application":
        membership.join_team(person, challenge, team.invitation_code)
    applications.apply(team.captain, team, [], "", None)
    if way == "joins an approved team":
        membership.join_team(person, challenge, team.invitation_code)


def is_approved(person, challenge):
    return why_not_approved(Viewer(person, challenge)) is None


@pytest.mark.parametrize("way", ["founds a team", "joins before the application", "joins an approved team"])
@pytest.mark.parametrize("how", ["rejected", "removed by an organizer", "removed by the captain", "left"])
def test_only_those_who_left_freely_are_approved_at_once(how, way):
    person, challenge = turned_away(how)
    enter(way, person, challenge)
    assert is_approved(person, challenge) == (how == "left")


@pytest.mark.parametrize("way", ["founds a team", "joins an approved team"])
def test_the_organizers_see_why_and_their_approval_settles_it(way, signed_in):
    person, challenge = turned_away("rejected")
    organizer = make.organizer(challenge)
    enter(way, person, challenge)
    member = person.memberships.get()
    page = signed_in(organizer).get(f"{challenge.get_absolute_url()}manage/teams/{member.team_id}/")
    assert "Rejected or removed before" in page.text
    if way == "founds a team":
        applications.approve_team(organizer, member.team)
    else:
        applications.approve_member(organizer, member)
    enter("founds a team", person, challenge)
    assert is_approved(person, challenge)


@pytest.mark.parametrize("how", ["rejected", "removed by an organizer", "left"])
def test_an_upgrade_finds_those_of_earlier_days(how):
    person, challenge = turned_away(how)
    challenge.turned_away.all().delete()
    import_module("challenge_platform.teams.migrations.0005_earlier_turned_away").find_them(apps, None)
    assert challenge.turned_away.filter(user=person).exists() == (how != "left")
