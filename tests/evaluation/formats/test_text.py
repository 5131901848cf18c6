import io

import pytest

from evaluation.formats.files import File


def text_of(data):
    return File("table.csv", len(data), lambda: io.BytesIO(data)).text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        pytest.param("case,value\n€0,0.69\n×2,0.02\n", id="few letters to guess from"),
        pytest.param("case,value\n1,2\n\x1a", id="the end mark of DOS"),
        pytest.param("a,1\n" * 100_000 + "é,2\n", id="one late accent"),
        pytest.param("±0,0.48\rÅ1,2\r", id="an odd first letter"),
        pytest.param("", id="empty"),
    ],
)
def test_text_comes_back_as_it_was_written(text, encoding):
    assert text_of(text.encode(encoding)) == text


def test_a_byte_that_windows_leaves_undefined_spoils_nothing():
    assert text_of(b"case,\xb5m\x81\n") == "case,µm\x81\n"
