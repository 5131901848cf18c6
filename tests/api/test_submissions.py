import hashlib

import pytest

from tests.support import make
from tests.support.api import api, url

pytestmark = pytest.mark.django_db


def send(client, phase, **fields):
    return client.post(url(phase, "submissions/"), {"file": make.results()} | fields, format="multipart")


def test_one_request_submits_and_the_next_is_refused():
    phase = make.phase(own_scores="at_once")
    client = api(make.team(phase.challenge).captain)
    assert client.get(url(phase, "example/"), headers={"Accept": "application/zip"}).status_code == 200
    response = send(client, phase, note=make.note(), confirm="true")
    assert response.status_code == 201
    assert response.json()["sha256"] == hashlib.sha256(make.results().read()).hexdigest()
    assert send(client, phase, confirm="true").status_code == 409
    make.run_jobs()
    assert client.get(response.json()["url"]).json()["scores"]["rmse"] == pytest.approx(0.5)
    assert (
        client.get(url(phase.challenge, f"datasets/{make.dataset(phase.challenge).pk}/download/")).status_code
        == 200
    )
