"""The table of exports changed its app, with its rows."""

import shutil

from tests.upgrades.conftest import DATABASE
from tests.upgrades.test_moved_models import shell, succeeds


def test_an_old_export_is_kept_and_a_new_one_can_be_made(release, new_environment):
    recorded = release.sites / DATABASE
    environment = new_environment(recorded / "database.sql")
    shutil.copytree(recorded / "data", environment["DATA_DIR"], dirs_exist_ok=True)
    environment["DJANGO_SETTINGS_MODULE"] = "challenge_platform.settings"
    succeeds(environment, "migrate")
    code = """
Export.objects.create(challenge=Export.objects.get().challenge, kind="entries")
print(*Export.objects.order_by("pk").values_list("kind", "state"))
"""
    assert shell(environment, code) == "('bundle', 'done') ('entries', 'working')\n"
