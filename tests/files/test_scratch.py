import os
import subprocess
import sys
from pathlib import Path

from challenge_platform.plumbing.files.scratch import clear_abandoned

OWNER = """
import sys, tempfile
from challenge_platform.plumbing.files.scratch import take_own_folder
take_own_folder()
print(tempfile.mkstemp()[1], flush=True)
sys.stdin.read()
"""


def test_temporary_files_stay_as_long_as_their_process(settings):
    environment = {
        "DATA_DIR": str(settings.DATA_DIR),
        "DJANGO_SETTINGS_MODULE": "challenge_platform.settings",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWNER], env=os.environ | environment, **pipes) as owner:
        file = Path(owner.stdout.readline().strip())
        os.utime(file.parent, (0, 0))
        clear_abandoned()
        assert file.is_file()
        owner.kill()
    clear_abandoned()
    assert not file.parent.exists()


def test_what_a_command_left_goes_after_a_day(settings):
    old, new = settings.SCRATCH_DIR / "old", settings.SCRATCH_DIR / "new"
    old.mkdir()
    new.touch()
    os.utime(old, (0, 0))
    clear_abandoned()
    assert not old.exists()
    new.unlink()  # still there
