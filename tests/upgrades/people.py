"""Someone who knows a site only by its address, so the same code can visit any release."""

import hashlib
import json
import re

import httpx

from tests.support.servers import wait_for

PASSWORD = "a password for tests"
CHALLENGE = "/challenges/scans/"


def phase(name):
    """The address of a phase such as "heads/test"."""
    return CHALLENGE + "tasks/{}/phases/{}/".format(*name.split("/"))


def email(key):
    return f"{key}@example.org"


class Person:
    """Without a token, a visitor."""

    def __init__(self, url, token=None):
        self.url = url
        self.headers = {"Authorization": f"Token {token}"} if token else {}
        self.browser = httpx.Client(base_url=url, timeout=120)

    def request(self, method, path, **options):
        return self.browser.request(method, f"/api/v1{path}", headers=self.headers, **options)

    def call(self, method, path, **options):
        answer = self.request(method, path, **options)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def get(self, path):
        return self.call("GET", path)

    def all_of(self, path):
        return self.call("GET", path, params={"page_size": 200})["results"]

    def post(self, path, **body):
        return self.call("POST", path, json=body)

    def read(self, path):
        """An answer of the API, in a form that is the same on any port. A file is known by its hash."""
        answer = self.request("GET", path)
        if not answer.is_success:
            return {"status": answer.status_code}
        if "attachment" in answer.headers.get("Content-Disposition", ""):
            return {"sha256": hashlib.sha256(answer.content).hexdigest()}
        return json.loads(answer.text.replace(self.url, ""))

    def send_form(self, path, **fields):
        self.browser.get(path).raise_for_status()
        fields["csrfmiddlewaretoken"] = self.browser.cookies["csrftoken"]
        return self.browser.post(path, data=fields)

    def sign_in(self, key):
        answer = self.send_form("/accounts/login/", login=email(key), password=PASSWORD)
        assert answer.headers.get("Location") == "/", answer.text

    def new_token(self):
        page = self.send_form("/accounts/tokens/", name="Test")
        token = re.search(r"\b[0-9a-f]{48}\b", page.text)[0]
        self.headers = {"Authorization": f"Token {token}"}
        return token

    def imported(self, started):
        """The slug of the challenge that an import makes."""
        address = f"/imports/{started['id']}/"
        wait_for(lambda: self.get(address)["state"] != "working", 300, address)
        finished = self.get(address)
        assert finished["challenge"], finished
        return finished["challenge"]

    def wait_for_reference(self, references):
        """Until the newest of a phase's references is in force."""
        wait_for(lambda: self.all_of(references)[0]["state"] in ("accepted", "refused"), 300, references)
        newest = self.all_of(references)[0]
        assert newest["state"] == "accepted", newest["problems"]

    def outcome(self, path):
        """An entry, once no worker has it any more."""
        wait_for(lambda: self.get(path)["state"] not in ("checking", "queued"), 300, path)
        return self.get(path)

    def board_with(self, name, entry):
        """A live board, once that entry counts and the ranks have their intervals."""

        def settled():
            ranking = self.get(phase(name) + "leaderboard/")["ranking"]
            rows = [row for row in ranking if row["submission"] == entry and row["rank_interval"]]
            return rows and ranking

        return wait_for(settled, 300, f"the board of {name}")

    def previewed(self, name):
        """The hash of a frozen board's snapshot, once it can be published."""
        status = phase(name) + "leaderboard/status/"
        wait_for(lambda: self.get(status)["can_publish"], 300, f"the snapshot of {name}")
        return self.get(status)["freeze"]["snapshot_sha256"]

    def report(self, path):
        wait_for(lambda: self.request("GET", path).status_code != 409, 300, path)
        return self.request("GET", path).raise_for_status().content
