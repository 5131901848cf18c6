"""Deadline night: a real site, teams that keep submitting, and what must hold when it is over."""

import hashlib
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, cycle

import httpx
import psutil
import pytest
from django.db import connection

from challenge_platform.accounts.tokens import create_token
from challenge_platform.plumbing.jobs.models import Job, Lane
from challenge_platform.submissions.models import Submission
from tests.support import make
from tests.support.servers import wait_for

TEAMS, LIMIT = 4, 2
NO_ANSWER = 0

production_only = pytest.mark.skipif(
    connection.vendor != "postgresql", reason="needs TEST_DATABASE=postgresql"
)


@dataclass(frozen=True)
class Receipt:
    id: str
    url: str
    token: str


class Night:
    def __init__(self, traps):
        self.traps = traps
        self.challenge = make.challenge()
        self.open = make.phase(self.challenge, **make.OPEN_BOARD)
        self.limited = make.phase(self.challenge, max_submissions=LIMIT)
        self.slugs = {phase: phase.slugs for phase in (self.open, self.limited)}  # senders need no database
        self.teams = [make.team(self.challenge, members=2) for _ in range(TEAMS)]
        self.tokens = [create_token(person, "drill") for team in self.teams for person in team.members]
        self.organizer_token = create_token(make.organizer(self.challenge), "drill")
        self.receipts, self.answers = [], []
        self.sent = {}  # SHA-256 -> the RMSE that the file was made to have
        self.numbers = count(1)
        self.http = httpx.Client(timeout=90, limits=httpx.Limits(max_keepalive_connections=0))

    def url(self, phase, rest):
        return "{}/api/v1/challenges/{}/tasks/{}/phases/{}/{}".format(self.site.url, *self.slugs[phase], rest)

    def call(self, method, url, token, headers=None, **options):
        headers = {"Authorization": f"Token {token}"} | (headers or {})
        return self.http.request(method, url, headers=headers, **options)

    def new_file(self):
        error = 1 + next(self.numbers) / 1000
        content = make.npy(make.TRUTH + error)
        self.sent[hashlib.sha256(content).hexdigest()] = error
        return content

    def submit(self, token, phase, content=None, **fields):
        files = None if "upload" in fields else {"file": ("results.npy", content or self.new_file())}
        body = (
            {"data": fields | {"confirm": "true"}, "files": files}
            if files
            else {"json": fields | {"confirm": True}}
        )
        try:
            answer = self.call("POST", self.url(phase, "submissions/"), token, **body)
        except httpx.TransportError:
            self.answers.append(NO_ANSWER)
            return None
        self.answers.append(answer.status_code)
        if answer.status_code == 201:
            self.receipts.append(Receipt(answer.json()["id"], answer.json()["url"], token))
        return answer

    def burst(self, phase, each):
        """Everybody sends `each` files at the same instant."""
        tokens = self.tokens * each
        start = threading.Barrier(len(tokens))

        def send(token):
            start.wait()
            return self.submit(token, phase)

        with ThreadPoolExecutor(len(tokens)) as people:
            return list(people.map(send, tokens))

    def wait_for_receipts(self, more=3):
        wanted = len(self.receipts) + more
        wait_for(lambda: len(self.receipts) >= wanted, 120, "new receipts")

    def wait_for_answer(self, *statuses):
        seen = len(self.answers)
        wait_for(lambda: set(self.answers[seen:]) & set(statuses), 120, f"an answer among {statuses}")

    @contextmanager
    def submitting(self):
        """Receipts come in before the block, and must come in again after it with nobody's help."""
        over = threading.Event()

        def keep_sending(token):
            for phase in cycle([self.open, self.open, self.limited]):
                self.submit(token, phase)
                if over.wait(1.5):
                    return

        with ThreadPoolExecutor(len(self.tokens)) as people:
            senders = [people.submit(keep_sending, token) for token in self.tokens]
            try:
                self.wait_for_receipts()
                yield
                self.wait_for_receipts()
            finally:
                over.set()
                for sender in senders:
                    sender.result()

    def trap(self, moment):
        """The next scoring process to reach that moment of a job, stopped there."""
        (self.traps / moment).touch()
        (sprung,) = wait_for(lambda: list(self.traps.glob(f"{moment}.*")), 120, f"a job to be {moment}")
        sprung.unlink()
        process = psutil.Process(int(sprung.suffix[1:]))
        wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
        return process

    def audit(self, failures=(), outage_answers=(), patience=120):
        """`failures` are the ids that may have failed for good; `outage_answers` what teams may have got."""
        unfinished = Job.objects.unfinished().filter(lane=Lane.SCORING)
        wait_for(lambda: not unfinished.exists(), patience, "every submission to be settled")
        assert set(self.answers) <= {201, 409, 429, *outage_answers}, Counter(self.answers)

        # Also those whose receipt was lost on its way.
        submissions = {str(each.pk): each for each in Submission.objects.prefetch_related("results", "file")}
        for id, submission in submissions.items():
            scores = [result.scores["rmse"] for result in submission.results.all()]
            if id in failures:
                assert (submission.state, submission.attempt, scores) == ("failed", None, [])
            else:
                assert submission.state == "scored"
                assert scores == [pytest.approx(self.sent[submission.file.sha256])]

        for receipt in self.receipts:
            assert receipt.id in submissions, "a receipt has no submission"
            file = self.call("GET", receipt.url + "file/", receipt.token).raise_for_status().content
            assert hashlib.sha256(file).hexdigest() == submissions[receipt.id].file.sha256

        counted = Counter(self.limited.submissions.filter(state="scored").values_list("team", flat=True))
        assert max(counted.values(), default=0) <= LIMIT, "a team is over its limit"

        board = self.http.get(self.url(self.open, "leaderboard/")).raise_for_status().json()
        if board["state"] == "live":
            assert {row["team"]: row["scores"]["rmse"] for row in board["ranking"]} == pytest.approx(
                {name: self.sent[entry.file.sha256] for name, entry in self.latest_entries().items()}
            )

    def latest_entries(self, **which):
        scored = self.open.submissions.filter(state="scored", **which).order_by("sequence", "confirmed_at")
        return {entry.team.name: entry for entry in scored.select_related("team", "file")}
