from typing import Any

from django.core.management.commands import flush

from ... import triggers


class Command(flush.Command):
    """Django's `flush`, which has to empty the append-only tables too."""

    def handle(self, **options: Any) -> None:
        triggers.remove(options["database"])
        try:
            super().handle(**options)
        finally:
            triggers.install(options["database"])
