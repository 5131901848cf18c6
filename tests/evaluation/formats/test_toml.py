import tomllib

import pytest

from evaluation import Refused, open_reference
from evaluation.formats.toml import TooDeep, read_toml

DOTS = "a." * 20_000 + "a"
DEEP = {
    "a key": f"{DOTS} = 1",
    "a table": f"[{DOTS}]",
    "a list of tables": f"[[{DOTS}]]",
    "an inline key": f"x = {{ {DOTS} = 1 }}",
    "quoted parts": '"=,#" . ' * 20_000 + "a = 1",
    "after a string that ends in quotes": f'x = {{ y = \'\'\'a\'\'\'\', z = """\\""""", {DOTS} = 1 }}',
    "after a quote in a comment": f'# """\n{DOTS} = 1',
    "lists": "x = " + "[" * 20_000 + "]" * 20_000,
    "inline tables of short keys": "x = " + "{ a.a.a.a.a.a.a.a.a = " * 200 + "1" + "}" * 200,
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_nesting_is_refused(name):
    with pytest.raises(TooDeep):
        read_toml(DEEP[name])


def test_dots_in_values_and_comments_are_no_nesting():
    dots = "a." * 50
    lines = [
        f"# {dots}",
        f'a = "\\"{dots}"',
        f"b = '{dots}'",
        f'c = """\n"{dots}""\n"""',
        f"d = '''\n{dots}'''",
    ]
    text = "\n".join([*lines, f"e.f = {[0.5] * 50}"])
    assert read_toml(text) == tomllib.loads(text)


def test_a_reference_names_the_cause(tmp_path):
    (tmp_path / "task.toml").write_text(DEEP["a key"])
    with pytest.raises(Refused, match="task.toml: Keys or values are nested too deeply"):
        open_reference(tmp_path)
