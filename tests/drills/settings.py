"""The real settings, and one more app, with which a drill strikes a worker at a chosen moment."""

from challenge_platform.settings import *  # noqa: F403
from challenge_platform.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.drills.traps"]
