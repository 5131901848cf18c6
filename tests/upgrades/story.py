"""What happens on a site before it is recorded, all through its pages and its API."""

from datetime import UTC, datetime

from tests.support.servers import wait_for

from . import scans
from .people import CHALLENGE, PASSWORD, Person, email, phase

TEAMS = {"one": "Test Team One", "two": "Test Team Zwei & 二", "three": "Test Team Three"}
NOTE = ("note.pdf", b"%PDF-1.4\n% a test note\n")

# Team three leaves two cases blank, and is perfect in the others. Team two draws in the empty case.
WIDTHS = {"one": (7, 6, 9, 0), "two": (6, 5, 8, 1), "three": (8, 0, 0, 0)}
ENTRIES = {
    "ct/validation": {"one": 0.5, "two": 0.25, "three": 0.75},
    "ct/test": {"one": 0.25, "two": 0.125, "three": 0.5},
    "heads/validation": WIDTHS | {"three": (4, 0, 0, 1)},
    "heads/test": WIDTHS,
    "lesions/test": WIDTHS,
    "grades/validation": {"one": "low mid high high", "two": "high mid low mid"},
}


class Story:
    def __init__(self, url):
        self.url = url
        self.people = {}
        self.tokens = {}
        self.teams = {}
        self.admin = self.sign_in("admin")
        self.organizer = self.sign_up("organizer")

    def sign_in(self, key):
        person = Person(self.url)
        person.sign_in(key)
        self.tokens[key] = person.new_token()
        self.people[key] = person
        return person

    def sign_up(self, key):
        details = {"name": f"Test Person {key.title()}", "affiliation": f"Test Institute {key.title()}"}
        Person(self.url).send_form("/accounts/signup/", email=email(key), password1=PASSWORD, **details)
        (account,) = self.admin.get(f"/admin/people/?search={email(key)}")["results"]
        self.admin.post(f"/admin/people/{account['id']}/vouch/", email=email(key))
        return self.sign_in(key)

    def run(self):
        self.open_the_challenge()
        self.gather_the_teams()
        for name, recipes in ENTRIES.items():
            for key, recipe in recipes.items():
                assert self.submit(key, name, recipe)["state"] == "scored"
        self.add_other_entries()
        self.talk()
        self.freeze("ct/test")
        self.publish("ct/test")
        self.freeze("heads/test")
        self.publish("heads/test")
        self.correct("heads/test")
        self.freeze("lesions/test")

    def open_the_challenge(self):
        account = self.organizer.get("/me/")
        self.admin.call("PATCH", f"/admin/people/{account['id']}/", json={"may_create_challenges": True})
        started = self.organizer.call("POST", "/imports/", files={"file": ("scans.zip", scans.bundle())})
        self.organizer.imported(started)
        for name in ENTRIES:
            self.organizer.wait_for_reference(phase(name) + "references/")
        datasets = CHALLENGE + "datasets/"
        wait_for(lambda: not any(each["is_held"] for each in self.organizer.all_of(datasets)), 300)
        self.organizer.call("PATCH", CHALLENGE, json={"is_public": True})

    def apply(self, key, name, interest=""):
        captain = self.sign_up(key)
        self.teams[key] = captain.post(CHALLENGE + "team/", name=name)
        application = {"answers": ["A guess."], "commercial_interest": interest, "terms_version": 1}
        captain.post(CHALLENGE + "team/apply/", **application)

    def decide(self, key, decision, **reason):
        self.organizer.post(f"{CHALLENGE}teams/{self.teams[key]['id']}/{decision}/", **reason)

    def gather_the_teams(self):
        for key, name in TEAMS.items():
            self.apply(key, name, interest="Test Imaging Ltd" if key == "two" else "")
        member = self.sign_up("member")
        member.post(CHALLENGE + "team/join/", invitation_code=self.teams["one"]["invitation_code"])
        member.post(CHALLENGE + "terms/accept/", version=1)
        self.apply("banned", "Test Team Banned")
        for key in self.teams:
            self.decide(key, "approve")
        self.apply("rejected", "Test Team Rejected")
        self.decide("rejected", "reject", reason="The answer is too short.")

    def send(self, key, name, file, **fields):
        fields |= {"confirm": "true", "method_name": f"Method {key}"}
        files = {"file": file, "note": NOTE}
        return self.people[key].call("POST", phase(name) + "submissions/", files=files, data=fields)["id"]

    def submit(self, key, name, recipe, **fields):
        entry = self.send(key, name, scans.results(name.split("/")[0], recipe), **fields)
        return self.organizer.outcome(f"{phase(name)}submissions/{entry}/")

    def add_other_entries(self):
        """A worse second try, a voided and a refused entry, a baseline, and a disqualified team's."""
        self.submit("two", "ct/validation", 1.0)
        voided = self.submit("three", "ct/validation", 0.0625)
        self.organizer.post(f"{phase('ct/validation')}submissions/{voided['id']}/void/", reason="A mix-up.")
        self.send("one", "ct/validation", ("results.npy", b"no array"))
        self.submit("organizer", "ct/test", 2.0, baseline="Test Baseline")
        self.submit("banned", "ct/test", 0.0)
        self.decide("banned", "disqualify", reason="It used the test set.")
        grant = {"team": self.teams["three"]["id"], "extra_attempts": 1, "reason": "Its upload broke off."}
        self.organizer.post(phase("lesions/test") + "allowances/", **grant)

    def talk(self):
        self.organizer.post(CHALLENGE + "announcements/", title="Welcome", text="The data is out.")
        asked = self.people["one"].post(CHALLENGE + "questions/", title="Units?", text="Pixels or mm?")
        self.organizer.post(f"{CHALLENGE}questions/{asked['id']}/answers/", text="Millimeters.")

    def freeze(self, name):
        """After the deadline, which is set to the time of the last entry."""
        last = self.organizer.all_of(phase(name) + "submissions/")[0]["confirmed_at"]
        deadline = datetime.fromtimestamp(datetime.fromisoformat(last).timestamp() + 0.001, UTC)
        change = {"closes_at": deadline.isoformat(), "reason": "All teams have submitted."}
        self.organizer.call("PATCH", phase(name), json=change)
        self.organizer.post(phase(name) + "leaderboard/freeze/")
        self.organizer.previewed(name)
        self.organizer.report(phase(name) + "leaderboard/report/")

    def publish(self, name, correction=""):
        board = phase(name) + "leaderboard/"
        previewed = self.organizer.previewed(name)
        published = self.admin.post(board + "publish/", previewed=previewed, correction=correction)
        self.organizer.report(f"{board}versions/{published['version']}/report/")

    def correct(self, name):
        """The corrected reference makes team two the winner."""
        file = ("corrected.zip", scans.reference("heads", widths=(6, 5, 8, 1)))
        reason = "The first outlines were too wide."
        self.organizer.call(
            "POST", phase(name) + "references/", files={"file": file}, data={"reason": reason}
        )
        self.organizer.wait_for_reference(phase(name) + "references/")
        self.organizer.post(phase(name) + "leaderboard/snapshot/")
        self.publish(name, correction=reason)

    def leave_an_entry_unscored(self):
        """While no worker runs. It is its team's best, with one case blank and a stroke in the empty one."""
        entry = self.send("three", "heads/validation", scans.results("heads", (8, 6, 0, 1)))
        address = f"{phase('heads/validation')}submissions/{entry}/"
        assert self.organizer.get(address)["state"] == "queued"
        self.unscored = entry

    def export(self):
        started = self.organizer.post(CHALLENGE + "exports/", kind="bundle")
        return self.organizer.report(f"{CHALLENGE}exports/{started['id']}/download/")

    def publications(self):
        files = {}
        for task, version in [("ct", 1), ("heads", 1), ("heads", 2)]:
            address = f"{phase(f'{task}/test')}leaderboard/versions/{version}/download/"
            answer = self.organizer.request("GET", address).raise_for_status()
            files[f"publication-{task}-{version}.json"] = answer.content
        return files


def addresses_by_person(organizer):
    """What to ask the API for, by who asks."""
    lists = ["pages/", "terms/", "awards/", "tasks/", "datasets/", "announcements/", "questions/"]
    public = [CHALLENGE + rest for rest in ["", *lists, "overall/", "questions/1/answers/"]]
    for dataset in organizer.all_of(CHALLENGE + "datasets/"):
        public.append(f"{CHALLENGE}datasets/{dataset['id']}/download/")
    public += [phase(name) + "leaderboard/" for name in ENTRIES]
    own = ["/me/", CHALLENGE + "team/", CHALLENGE + "phases/"]
    own += [phase(name) + "submissions/" for name in ENTRIES]

    records = ["teams/", "organizers/", "images/", "audit-log/?page_size=200"]
    managed = [CHALLENGE + rest for rest in records]
    managed.append(phase("lesions/test") + "leaderboard/snapshot/")
    managed.append(phase("lesions/test") + "leaderboard/report/")
    for name in ENTRIES:
        parts = ["", "references/", "reference/download/", "format/", "example/", "allowances/"]
        managed += [phase(name) + rest for rest in [*parts, "submissions/"]]
        for entry in organizer.all_of(phase(name) + "submissions/"):
            address = f"{phase(name)}submissions/{entry['id']}/"
            managed += [address + rest for rest in ["result/", "file/", "note/"]]
        for version in organizer.all_of(phase(name) + "leaderboard/versions/"):
            address = f"{phase(name)}leaderboard/versions/{version['version']}/"
            public += [address, address + "download/"]
            managed.append(address + "report/")
    return {
        "visitor": public,
        "three": public + own,
        "rejected": public,
        "organizer": public + managed,
        "admin": ["/admin/people/", "/admin/awaiting-publication/"],
    }
