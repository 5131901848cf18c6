import pytest
from click.testing import CliRunner

from challenge_platform.interfaces.cli import main
from challenge_platform.interfaces.client import site


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in a folder of its own. Any exception but a clean exit fails the test."""
    monkeypatch.setenv("CHALLENGE_PLATFORM_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CHALLENGE_PLATFORM_TOKEN", raising=False)
    monkeypatch.setattr(site, "PATIENCE_SECONDS", 10)
    monkeypatch.chdir(tmp_path)

    def command(*arguments, exits=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == exits, result.output
        return result

    return command
