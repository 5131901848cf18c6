from queue import Empty

import pytest
from kombu import Connection

from challenge_platform.plumbing.jobs import broker, queue, worker
from challenge_platform.plumbing.jobs.models import Job, Lane
from challenge_platform.plumbing.jobs.registry import JobKind
from challenge_platform.plumbing.jobs.transport import ENOUGH, Transport


@pytest.fixture
def channel(tmp_path):
    with Connection(transport=Transport, transport_options={"folder": tmp_path}) as connection:
        yield connection.channel()


def test_a_message_is_taken_once_and_only_from_its_queue(channel):
    channel._put("scoring", {"body": 1})
    with pytest.raises(Empty):
        channel._get("mail")
    assert channel._get("scoring") == {"body": 1}
    with pytest.raises(Empty):
        channel._get("scoring")


def test_a_message_cut_by_a_power_failure_is_dropped(channel, tmp_path):
    (tmp_path / "cut.scoring").write_text('{"bo')
    with pytest.raises(Empty):
        channel._get("scoring")
    assert not list(tmp_path.iterdir())


def test_messages_do_not_pile_up(channel, tmp_path):
    for _ in range(3 * ENOUGH):
        channel._put("scoring", {})
    assert len(list(tmp_path.iterdir())) == ENOUGH


def test_one_message_empties_the_queue(kind, monkeypatch):
    for target in range(10):
        queue.enqueue(JobKind("test"), target)
    messages = [Lane.BACKGROUND]
    monkeypatch.setattr(worker, "nudge", messages.append)
    while messages:
        worker.work(messages.pop())
    assert Job.objects.filter(state="done").count() == 10


def test_a_dead_broker_raises_nothing_and_is_left_alone_for_a_while(monkeypatch):
    tried = []

    def refuse(lane):
        tried.append(lane)
        raise ConnectionRefusedError

    monkeypatch.setattr(broker, "send", refuse)
    monkeypatch.setattr(broker, "_resting_until", 0)
    broker.nudge("scoring")
    broker.nudge("mail")
    assert tried == ["scoring"]


def test_kombu_sends_and_receives_through_the_folder(channel, tmp_path):
    """The channel's methods are kombu's hooks for a transport, but their names are private."""
    with channel.connection.client.SimpleQueue("scoring") as messages:
        messages.put({"crew": "scoring"})
        assert len(list(tmp_path.iterdir())) == messages.qsize() == 1
        assert messages.get_nowait().payload == {"crew": "scoring"}
