import httpx
import pytest

from challenge_platform.plumbing.files.responses import download
from tests.support import make

pytestmark = pytest.mark.django_db

# Range header -> status, Content-Range and body for "0123456789", by RFC 9110, section 14.
RANGES = {
    "": (200, None, b"0123456789"),
    "bytes=0-0": (206, "bytes 0-0/10", b"0"),
    "bytes=2-4": (206, "bytes 2-4/10", b"234"),
    "bytes=9-": (206, "bytes 9-9/10", b"9"),
    "bytes=7-99": (206, "bytes 7-9/10", b"789"),
    "bytes=-3": (206, "bytes 7-9/10", b"789"),
    "bytes=-99": (206, "bytes 0-9/10", b"0123456789"),
    "bytes=10-": (416, "bytes */10", b""),
    "bytes=-0": (416, "bytes */10", b""),
    **dict.fromkeys(
        ["bytes=5-2", "bytes=-", "bytes=0-1,4-5", "lines=1-2", "bytes=²-", f"bytes={'9' * 5000}-"],
        (200, None, b"0123456789"),
    ),
}


def test_ranges(storage, rf):
    file = make.stored(b"0123456789")
    for header, expected in RANGES.items():
        answer = download(rf.get("/", headers={"Range": header}), file)
        assert (answer.status_code, answer.get("Content-Range"), answer.getvalue()) == expected, header
        assert answer.status_code == 416 or answer["Content-Length"] == str(len(expected[2]))


def test_a_download_resumes_only_on_the_same_bytes(rf):
    file = make.stored(b"0123456789")
    etag = download(rf.head("/"), file)["ETag"]
    for known, body in [(etag, b"89"), ('"another"', b"0123456789")]:
        assert (
            download(rf.get("/", headers={"Range": "bytes=8-", "If-Range": known}), file).getvalue() == body
        )


def test_a_file_is_never_shown_as_a_page(rf):
    answer = download(rf.get("/"), make.stored(b"<script>", 'Zoë "x".html'))
    assert answer["Content-Type"] == "application/octet-stream"
    assert answer["Content-Disposition"] == "attachment; filename*=utf-8''Zo%C3%AB%20%22x%22.html"


def test_the_store_can_send_it_by_a_signed_link(bucket, rf, settings):
    settings.DOWNLOADS = "store"
    link = download(rf.get("/"), make.stored(b"0123456789", "data.bin"))["Location"]
    answer = httpx.get(link, headers={"Range": "bytes=8-"})
    assert (answer.status_code, answer.content) == (206, b"89")
    assert answer.headers["Content-Disposition"] == 'attachment; filename="data.bin"'
    assert httpx.get(link.partition("?")[0]).status_code == 403
