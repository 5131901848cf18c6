"""The real settings, and one more app, with which a drill strikes a worker at a chosen moment."""

from challenge_platform.settings import *  # noqa: F403
from challenge_platform.settings import INSTALLED_APPS
from challenge_platform.settings.environment import number

INSTALLED_APPS = [*INSTALLED_APPS, "tests.drills.traps"]
STALL_SECONDS = number("STALL_SECONDS", 600)  # a drill may keep a process frozen
