from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate


def finish_schema(using: str, **_: Any) -> None:
    from . import triggers

    triggers.install(using)
    call_command("createcachetable", database=using, verbosity=0)


class CoreConfig(AppConfig):
    name = "challenge_platform.plumbing.core"

    def ready(self) -> None:
        post_migrate.connect(finish_schema, sender=self)
