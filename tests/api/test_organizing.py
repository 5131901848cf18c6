import io
import zipfile

import pytest
from django.core.files.base import ContentFile

from challenge_platform.accounts.models import User
from challenge_platform.challenges.models import Challenge
from tests.support import make
from tests.support.api import api, ok, url

pytestmark = pytest.mark.django_db


def test_a_preset_is_exported_and_imported_again():
    creator = api(make.user(may_create_challenges=True))
    values = {"preset": "sparse-view-ct", "title": "CT", "start": "2031-03-17T00:00:00-05:00"}
    assert api(make.user()).post("/api/v1/challenges/", values).status_code == 403
    assert ok(creator.post("/api/v1/challenges/", values), 201)["is_public"] is False
    challenge = Challenge.objects.get()
    checks = ok(creator.get(url(challenge, "readiness/")))["checks"]
    assert {check["key"]: check["level"] for check in checks}["references"] == "problem"

    export = ok(creator.post(url(challenge, "exports/"), {"kind": "bundle"}), 202)
    address = url(challenge, f"exports/{export['id']}/download/")
    assert creator.get(address).status_code == 409
    make.run_jobs()
    bundle = creator.get(address).getvalue()

    def imported(content, slug):
        body = {"file": ContentFile(content, "bundle.zip"), "slug": slug}
        started = ok(creator.post("/api/v1/imports/", body, format="multipart"), 202)
        make.run_jobs()
        return ok(creator.get(f"/api/v1/imports/{started['id']}/"))

    assert imported(bundle, "copy")["challenge"] == "copy"
    for part in ("phases/", "pages/", "tasks/"):
        assert ok(creator.get(f"/api/v1/challenges/copy/{part}")) == ok(creator.get(url(challenge, part)))
    failed = imported(make.zipped({"readme.txt": "No bundle."}), "none")
    assert (failed["state"], failed["challenge"]) == ("failed", None)
    assert "challenge.toml" in failed["problems"][0]["text"]
    ok(creator.delete(url(challenge)))
    assert [row["slug"] for row in ok(creator.get("/api/v1/challenges/"))["results"]] == ["copy"]


@pytest.mark.parametrize(
    "deadline", ["2031-05-17", "2031-05-17T23:59:00", "9999-12-31T23:59:59-12:00", 1936900000]
)
def test_a_deadline_needs_its_time_and_zone(deadline):
    phase = make.phase()
    answer = api(make.organizer(phase.challenge)).patch(url(phase), {"closes_at": deadline})
    assert answer.status_code == 400 and "offset" in answer.json()["fields"]["closes_at"][0]


def test_a_change_keeps_the_other_fields_and_needs_a_reason_once_teams_have_submitted():
    phase = make.phase(max_submissions=5, note_required=True)
    organizer, change = api(make.organizer(phase.challenge)), {"closes_at": "2031-05-17T23:59:00-05:00"}
    make.submission(phase, make.team(phase.challenge))
    assert list(organizer.patch(url(phase), change).json()["fields"]) == ["reason"]
    changed = ok(organizer.patch(url(phase), change | {"reason": "More time."}))
    assert (changed["closes_at"], changed["max_submissions"], changed["note_required"]) == (
        "2031-05-18T04:59:00Z",
        5,
        True,
    )
    entry = ok(organizer.get(url(phase.challenge, "audit-log/")))["results"][0]
    assert (entry["reason"], entry["is_rule_change"]) == ("More time.", True)

    assert organizer.patch(url(phase.challenge), {"title": "Other", "is_public": False}).status_code == 409
    assert ok(organizer.get(url(phase.challenge)))["title"] == phase.challenge.title
    assert organizer.delete(url(phase, "?reason=Test.")).status_code == 409


def test_parts_are_added_changed_moved_and_deleted():
    challenge = make.challenge()
    organizer = api(make.organizer(challenge))
    for kind, key, needs in [("pages", "slug", {}), ("tasks", "slug", {}), ("awards", "id", {"places": 3})]:
        address = url(challenge, f"{kind}/")
        first, second = (ok(organizer.post(address, {"title": title} | needs), 201) for title in "AB")
        moved = {} if kind == "awards" else {"position": 0}
        ok(organizer.patch(f"{address}{second[key]}/", {"title": "C"} | (moved or {"places": 1})))
        assert [row["title"] for row in ok(api().get(address))["results"]] == ["C", "A"]
        ok(organizer.delete(f"{address}{first[key]}/"))
        assert [row["title"] for row in ok(api().get(address))["results"]] == ["C"]

    helper = ok(organizer.post(url(challenge, "organizers/"), {"email": make.user().email}))
    assert challenge.organizers.count() == 2
    ok(organizer.delete(url(challenge, f"organizers/{helper['id']}/")))
    assert challenge.organizers.count() == 1


def test_datasets_references_and_trials():
    phase = make.phase()
    challenge, organizer = phase.challenge, api(make.organizer(phase.challenge))
    member, datasets = api(make.team(challenge).captain), url(challenge, "datasets/")
    body = {"file": ContentFile(b"data", "a.bin"), "group": "Training"}
    address = f"{datasets}{ok(organizer.post(datasets, body, format='multipart'), 201)['id']}/"
    assert ok(member.get(datasets))["count"] == 0
    assert ok(organizer.patch(address, {"release_at": "2020-01-01T00:00:00Z"}))["group"] == "Training"
    make.run_jobs()
    assert member.get(address + "download/").getvalue() == b"data"
    ok(organizer.delete(address))
    assert member.get(address + "download/").status_code == 404

    def sent(content):
        reference = ok(
            organizer.post(url(phase, "references/"), {"file": ContentFile(content, "r.zip")}, "multipart")
        )
        make.run_jobs()
        return ok(organizer.get(url(phase, f"references/{reference['id']}/")))

    assert "nothing to score against" in sent(make.zipped({"a.txt": "a"}))["problems"][0]["text"]
    assert sent(truth := make.reference_zip(make.TRUTH[:2]))["described"]["format"]["cases"] == ["0", "1"]
    assert organizer.get(url(phase, "reference/download/")).getvalue() == truth
    assert member.get(url(phase, "reference/download/")).status_code == 403

    phase.references.filter(state="accepted").update(is_held=True)
    ok(organizer.post(url(phase, "reference/clear-findings/"), {"reason": "A phantom."}))
    assert not ok(organizer.get(url(phase, "references/")))["results"][0]["is_held"]

    trial = ok(organizer.post(url(phase, "trial/")), 201)
    assert ok(organizer.get(url(challenge, "workers/")))["lanes"][0]["waiting"] == 1
    make.run_jobs()
    assert ok(organizer.get(trial["url"]))["state"] == "scored"


def test_entries_are_exported():
    phase = make.phase()
    make.submission(phase, make.team(phase.challenge))
    organizer = api(make.organizer(phase.challenge))
    export = ok(organizer.post(url(phase, "export/")), 202)
    make.run_jobs()
    content = organizer.get(url(phase.challenge, f"exports/{export['id']}/download/")).getvalue()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert make.results().read() in map(archive.read, archive.namelist())


def test_announcements_and_questions():
    challenge = make.challenge()
    team = make.team(challenge)
    organizer, member = api(make.organizer(challenge)), api(team.captain)
    news, questions = url(challenge, "announcements/"), url(challenge, "questions/")
    (recipient,) = ok(organizer.get(news + "recipients/?audience=approved"))["results"]
    assert recipient["user"]["email"] == team.captain.email
    posted = ok(organizer.post(news, {"title": "Data", "text": "Soon.", "audience": "approved"}), 201)
    ok(organizer.put(f"{news}{posted['id']}/", {"title": "Data", "text": "Now."}))
    assert (ok(member.get(news))["results"][0]["text"], ok(api().get(news))["count"]) == ("Now.", 0)
    ok(organizer.delete(f"{news}{posted['id']}/"))
    assert ok(member.get(news))["count"] == 0

    question = f"{questions}{ok(member.post(questions, {'title': 'Units', 'text': 'Which?'}), 201)['id']}/"
    assert ok(api().get(questions + "?unanswered=true"))["count"] == 1
    answer = ok(organizer.post(question + "answers/", {"text": "mm"}), 201)
    assert answer["by_organizer"] and ok(api().get(questions + "?unanswered=true"))["count"] == 0
    ok(organizer.put(url(challenge, f"answers/{answer['id']}/hidden/"), {"hidden": True}))
    assert ok(api().get(question + "answers/"))["count"] == 0
    ok(organizer.put(question + "hidden/", {"hidden": True}))
    assert api().get(question + "answers/").status_code == 404


def test_admins_look_after_accounts():
    admin, person = api(make.user(is_admin=True)), make.user()
    own, address = api(person), f"/api/v1/admin/people/{person.pk}/"
    person.emailaddress_set.update(verified=False)
    assert (
        ok(admin.get("/api/v1/admin/people/?group=unverified"))["results"][0]["unverified_email"]
        == person.email
    )
    ok(admin.post(address + "vouch/", {"email": person.email}))
    assert person.emailaddress_set.get().verified
    (mail,) = ok(admin.get(f"/api/v1/admin/outbox/?search={person.email}"))["results"]
    assert "vouched" in ok(admin.post(f"/api/v1/admin/outbox/{mail['id']}/read/"))["text"]
    assert "/password/reset/key/" in ok(admin.post(address + "reset-link/"))["url"]

    assert ok(own.patch("/api/v1/me/", {"affiliation": "Other Lab"}))["name"] == person.name
    assert ok(own.get("/api/v1/me/export/"))["profile"]["affiliation"] == "Other Lab"

    assert admin.patch(address, {"is_admin": True, "is_active": False}).status_code == 400  # no reason
    assert not User.objects.get(pk=person.pk).is_admin
    ok(admin.patch(address, {"is_active": False, "reason": "Left."}))
    assert own.get("/api/v1/me/").status_code == 401
    assert (
        ok(admin.get("/api/v1/admin/audit-log/?search=Left."))["results"][0]["action"] == "person.deactivate"
    )
