import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from challenge_platform.accounts.models import Mail, User
from challenge_platform.accounts.tokens import create_token
from challenge_platform.challenges.models import AuditEntry, Phase
from challenge_platform.interfaces.administration import people, urls
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid
from challenge_platform.teams.membership import remove_member
from tests.support import make
from tests.support.people import PASSWORD, is_signed_in, reauthenticate, sign_in, sign_up, turn_on_two_factor

pytestmark = pytest.mark.django_db


@pytest.fixture
def admin():
    return make.user(is_admin=True)


def page(person):
    return f"/admin/people/{person.pk}/"


def test_an_organizer_has_no_way_into_an_account(signed_in):
    challenge = make.challenge()
    organizer, member = make.organizer(challenge), make.team(challenge).captain
    values = {"person": member.pk, "mail": Mail.objects.first().pk, "challenge": challenge.slug}
    routes = [route for route in urls.urlpatterns if str(route.pattern).startswith("admin/")]
    assert len(routes) > 10
    for route in routes:
        url = reverse(
            f"administration:{route.name}", kwargs={key: values[key] for key in route.pattern.converters}
        )
        assert signed_in(organizer).post(url).status_code == 403
        assert signed_in().post(url).url.startswith("/accounts/login/")
    for service, *arguments in [
        (people.vouch, member.email),
        (people.reset_link,),
        (people.reset_two_factor, "Why"),
        (people.set_admin, True),
        (people.set_creator, True),
        (people.set_active, False, "Why"),
    ]:
        with pytest.raises(Denied):
            service(organizer, member, *arguments)


def test_vouching_lets_someone_in_and_on_to_their_invitation(signed_in, admin, client):
    sign_up(client, next="/challenges/c/join/code/")
    person = User.objects.get(email="new@example.org")
    assert person.email in signed_in(admin).get("/admin/").text
    signed_in(admin).post(page(person) + "vouch/", {"email": person.email})
    assert sign_in(client, person.email).url == "/challenges/c/join/code/"
    assert person.email not in signed_in(admin).get("/admin/").text
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.summary) == (admin, f"Vouched for the address of person {person.pk}")


def test_vouching_completes_only_the_change_of_address_that_the_admin_saw(admin, client):
    person = make.user(password=PASSWORD)
    sign_in(client, person.email)
    reauthenticate(client)
    for email in "seen@example.org", "swapped@example.org":
        client.post("/accounts/email/", {"email": email, "action_add": ""})
    with pytest.raises(Conflict):
        people.vouch(admin, person, "seen@example.org")
    people.vouch(admin, person, "swapped@example.org")
    assert sign_in(Client(), "swapped@example.org").url == "/"
    assert sign_in(Client(), person.email).status_code == 200


def test_a_reset_link_works_once_and_its_owner_is_told(signed_in, admin, client):
    person = make.user()
    link = signed_in(admin).post(page(person) + "reset-link/").context["reset_link"]
    client.post(client.get(link).url, {"password1": PASSWORD, "password2": PASSWORD})
    assert sign_in(client, person.email).url == "/"
    assert Client().get(link).context["token_fail"]
    assert AuditEntry.objects.get().action == "person.reset_link"
    assert link not in Mail.objects.get(subject__contains="reset link").body


def test_two_factor_is_reset_with_a_reason(admin, client):
    person = make.user(password=PASSWORD)
    sign_in(client, person.email)
    turn_on_two_factor(client)
    with pytest.raises(Invalid):
        people.reset_two_factor(admin, person, " ")
    people.reset_two_factor(admin, person, "Lost phone")
    assert sign_in(Client(), person.email).url == "/"
    assert AuditEntry.objects.get().reason == "Lost phone"


def test_deactivating_ends_sessions_and_tokens_at_once(signed_in, admin):
    person = make.user(password=PASSWORD)
    session, script = (
        signed_in(person),
        Client(headers={"Authorization": f"Token {create_token(person, 't')}"}),
    )

    def statuses():
        return session.get("/accounts/profile/").status_code, script.get("/api/v1/me/").status_code

    assert statuses() == (200, 200)
    signed_in(admin).post(page(person) + "active/", {"reason": "A test"})
    assert statuses() == (302, 401)
    client = Client()
    assert "deactivated" in sign_in(client, person.email, follow=True).text and not is_signed_in(client)
    signed_in(admin).post(page(person) + "active/", {"reason": "A test", "on": ""})
    assert sign_in(client, person.email).url == "/"


def test_a_competitor_becomes_admin_only_after_leaving_and_publication(admin):
    phase = make.phase()
    team = make.team(phase.challenge)
    make.submission(phase, team)
    with pytest.raises(Conflict, match="competes in"):
        people.set_admin(admin, team.captain, True)
    remove_member(team.captain, team.memberships.get())
    with pytest.raises(Conflict, match="competes in"):
        people.set_admin(admin, team.captain, True)
    Phase.objects.update(published_at=timezone.now())
    people.set_admin(admin, team.captain, True)
    assert User.objects.get(pk=team.captain.pk).is_admin


def test_an_unproven_address_makes_no_admin(admin, client):
    sign_up(client)
    with pytest.raises(Conflict, match="verified"):
        people.set_admin(admin, User.objects.get(email="new@example.org"), True)


def test_the_site_keeps_an_admin(signed_in, admin):
    make.user(is_admin=True, is_active=False)
    with pytest.raises(Conflict, match="needs an admin"):
        people.set_admin(admin, admin, False)
    with pytest.raises(Conflict, match="needs an admin"):
        people.set_active(admin, admin, False, "A test")
    heir = make.user()
    signed_in(admin).post(page(heir) + "admin/", {"on": ""})
    assert signed_in(admin).post(page(admin) + "admin/").url == "/"
    assert list(User.objects.filter(is_admin=True, is_active=True)) == [heir]


def test_letting_someone_create_challenges(signed_in, admin):
    person = make.user()
    for form, allowed in ({"on": ""}, True), ({}, False):
        signed_in(admin).post(page(person) + "creator/", form)
        assert ("Create a challenge" in signed_in(person).get("/accounts/profile/").text) == allowed
    assert AuditEntry.objects.filter(action="person.creator").count() == 2


def test_search(admin):
    wanted = make.user(name="Test Alpha", affiliation="North Lab", email="first@example.org")
    make.user(name="Test Alpha", affiliation="South Lab")
    for search in "alpha north", "FIRST@", f"alpha north {wanted.pk}":
        assert list(people.find_people(admin, search)) == [wanted]
    assert list(people.find_people(admin, group="admins")) == [admin]
    assert not people.find_people(admin, "%\0 ² " + "9" * 5000)
