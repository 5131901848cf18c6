"""The real settings, in a fresh folder and deaf to the developer's own environment."""

import atexit
import os
import shutil
import tempfile

from challenge_platform.interfaces.cli.site import forget_other_sites

forget_other_sites()
os.environ["DATA_DIR"] = tempfile.mkdtemp(prefix="challenge-platform-test-")
atexit.register(shutil.rmtree, os.environ["DATA_DIR"], ignore_errors=True)
if os.environ.get("TEST_DATABASE") == "postgresql":
    os.environ["DATABASE_URL"] = "postgres://postgres@127.0.0.1/site"  # conftest.py adds the port

from challenge_platform.settings import *  # noqa: E402, F403
from challenge_platform.settings import DATABASES, INSTALLED_APPS  # noqa: E402

INSTALLED_APPS = [*INSTALLED_APPS, "tests.support.flushing"]

# The processes that tests start must not inherit any of this.
del os.environ["DATA_DIR"]
if not os.environ.pop("DATABASE_URL", None):
    # The file that a site started on this folder opens, so tests and live sites share their rows.
    DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
