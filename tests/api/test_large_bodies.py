import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
import requests
from django.core.files import uploadhandler
from django.test import Client
from django.test.client import encode_multipart

from challenge_platform.submissions.models import Submission
from tests.support import make, servers
from tests.support.api import api, token_header, url
from tests.support.network import send_cut_off


def by_curl(address, headers, path):
    command = [
        servers.program("curl"),
        "-sS",
        "-w",
        "\n%{http_code}",
        "-F",
        "confirm=true",
        "-F",
        f"file=@{path}",
    ]
    command += ["-H", f"Authorization: {headers['Authorization']}", address]
    body, _, status = subprocess.check_output(command, text=True).rpartition("\n")
    return int(status), json.loads(body)


def by(library):
    def post(address, headers, path):
        with path.open("rb") as file:
            answer = library.post(
                address, headers=headers, data={"confirm": "true"}, files={"file": file}, timeout=300
            )
        return answer.status_code, answer.json()

    return post


CLIENTS = [by_curl, by(httpx), by(requests)]


def test_every_refusal_of_a_large_body_arrives(site, tmp_path):
    truth = np.zeros((4, 1024, 1024))  # 34 MB: far more than sockets buffer or gunicorn drains
    np.save(path := tmp_path / "results.npy", truth + 1)
    phase = make.phase(reference=make.reference_zip(truth.astype("float32")))
    servers.wait_for(lambda: phase.refresh_from_db() or phase.reference_id)
    members = [token_header(person) for person in make.team(phase.challenge, members=2).members]
    pending = token_header(make.team(phase.challenge, state="pending").captain)
    address = site.url + url(phase, "submissions/")

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda n: CLIENTS[n % 3](address, members[n % 2], path), range(20)))
    assert Counter(status for status, _ in answers) == {201: 1, 409: 19}
    assert Submission.objects.count() == 1

    for client in CLIENTS:  # refused before the body is read
        reason = "Your team's application is waiting for the organizers."
        assert client(address, pending, path) == (403, {"detail": reason})


def test_a_body_that_is_cut_off_never_becomes_a_submission(site):
    phase = make.phase()
    servers.wait_for(lambda: phase.refresh_from_db() or phase.reference_id)
    headers = token_header(make.team(phase.challenge).captain) | {
        "Content-Type": "multipart/form-data; boundary=B"
    }
    body = encode_multipart("B", {"confirm": "true", "file": make.results(), "note": make.note()})
    address = site.url + url(phase, "submissions/")
    for sent in (0, len(body) // 2, body.index(b'name="note"'), len(body) - 20, len(body) - 1):
        assert send_cut_off("POST", address, headers, body, sent) == 400
    assert not Submission.objects.exists()
    assert send_cut_off("POST", address, headers, body, len(body)) == 201


@pytest.mark.django_db
def test_only_those_who_may_upload_have_their_body_spooled(monkeypatch):
    phase = make.phase()
    member, outsider, spooled = make.team(phase.challenge).captain, make.user(), []
    monkeypatch.setattr(
        uploadhandler.FileUploadHandler, "new_file", lambda *_, **__: spooled.append(1) or 1 / 0
    )
    browser = Client(enforce_csrf_checks=True, headers={"X-CSRFToken": "a" * 32})
    browser.force_login(outsider)
    browser.cookies["csrftoken"] = "a" * 32

    def post(client, address, **options):
        return client.post(address, {"file": make.results()}, **options).status_code

    for address in (url(phase, "submissions/"), url(phase, "references/"), url(phase.challenge, "datasets/")):
        assert post(api(), address, format="multipart") == 401
        assert post(api(outsider), address, format="multipart") == 403
        assert post(browser, address) == 403
    assert not spooled
    with pytest.raises(ZeroDivisionError):
        post(api(member), url(phase, "submissions/"), format="multipart")
