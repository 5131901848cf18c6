"""gunicorn has no setting for how far it reads ahead, so we set an attribute that it may drop."""

import io
from types import SimpleNamespace

from gunicorn.http.body import Body, LengthReader
from gunicorn.http.unreader import SocketUnreader

from challenge_platform.interfaces.operations.web import read_ahead_less


def test_no_more_of_a_body_is_held_than_django_asks_for(monkeypatch):
    monkeypatch.setattr(SocketUnreader, "max_body_chunk", SocketUnreader.max_body_chunk)  # put back afterward
    read_ahead_less()
    sent = io.BytesIO(bytes(2**22))
    client = SimpleNamespace(recv=sent.read)
    body = Body(LengthReader(SocketUnreader(client), 2**22))
    assert len(body.read(2**16)) == 2**16
    assert sent.tell() == 2**16
