import pytest

from challenge_platform.accounts.models import Mail
from tests.support import make
from tests.support.api import api, ok, url

pytestmark = pytest.mark.django_db


def test_a_team_forms_and_changes_hands():
    challenge, people = make.challenge(), [make.user(), make.user()]
    (captain, mate), team = map(api, people), url(challenge, "team/")
    assert captain.get(team).status_code == 404
    founded = ok(captain.post(team, {"name": "Test Team"}), 201)
    ok(captain.post(team + "invite/", {"email": people[1].email}))
    assert founded["invitation_link"] in Mail.objects.get(to=people[1].email).body

    code = ok(captain.post(team + "renew-invitation/"))["invitation_code"]
    assert mate.post(team + "join/", {"invitation_code": founded["invitation_code"]}).status_code == 400
    joined = mate.post(team + "join/", {"invitation_code": code})
    assert code not in joined.text and people[0].email not in joined.text

    first, second = (f"{team}members/{member['id']}/" for member in ok(joined)["members"])
    assert mate.delete(first).status_code == mate.post(second + "make-captain/").status_code == 403
    ok(captain.post(second + "make-captain/"))
    ok(captain.delete(first))
    assert [(m["user"], m["is_captain"]) for m in ok(mate.get(team))["members"]] == [(people[1].pk, True)]


def test_organizers_decide_on_an_application():
    challenge = make.challenge(questions=["Why?"])
    team = make.team(challenge, state="draft")
    captain, organizer = api(team.captain), api(make.organizer(challenge))
    application = {"answers": ["Research."], "commercial_interest": "", "terms_version": 1}
    apply, datasets = url(challenge, "team/apply/"), url(challenge, "datasets/")
    make.dataset(challenge)

    def decide(verb, **body):
        ok(organizer.post(url(challenge, f"teams/{team.pk}/{verb}/"), body))
        return ok(captain.get(url(challenge, "team/")))

    assert captain.post(apply, application | {"terms_version": None}).status_code == 409
    assert "commercial_interest" in captain.post(apply, {"answers": ["A."]}).json()["fields"]
    assert ok(captain.post(apply, application))["state"] == "pending"
    (waiting,) = ok(organizer.get(url(challenge, "teams/?state=pending")))["results"]
    assert (waiting["answers"], waiting["members"][0]["email"]) == (
        [["Why?", "Research."]],
        team.captain.email,
    )
    assert "invitation_code" not in waiting
    assert not {"sha256", "url", "privacy_findings"} & ok(captain.get(datasets))["results"][0].keys()

    assert decide("reject", reason="Say more.")["decision_reason"] == "Say more."
    ok(captain.post(apply, application))
    assert decide("approve")["state"] == "approved"
    address = ok(captain.get(datasets))["results"][0]["url"]
    assert captain.get(address).getvalue() == b"0123456789"
    assert ok(organizer.get(url(challenge, "downloads/")))["results"][0]["user"]["id"] == team.captain.pk

    assert ok(organizer.put(url(challenge, "terms/"), {"text": "New terms."}))["version"] == 2
    assert "terms" in captain.get(address).json()["detail"]
    ok(captain.post(url(challenge, "terms/accept/"), {"version": 2}))
    assert captain.get(address).getvalue() == b"0123456789"

    late = api(make.user())
    member = ok(late.post(url(challenge, "team/join/"), {"invitation_code": team.invitation_code}))[
        "members"
    ][1]
    ok(organizer.post(url(challenge, f"members/{member['id']}/approve/")))
    assert ok(late.get(url(challenge, "team/")))["members"][1]["approved"]
    ok(organizer.delete(url(challenge, f"members/{member['id']}/")))
    assert late.get(url(challenge, "team/")).status_code == 404

    assert decide("disqualify", reason="Cheated.")["disqualified_for"] == "Cheated."
    assert decide("reinstate", reason="A mistake.")["disqualified_for"] == ""
    assert decide("revoke", reason="Shared data.")["state"] == "revoked"
    assert captain.get(address).status_code == 403
