from django.core.management.commands import flush

from challenge_platform.plumbing.core import triggers

DROP = {
    "postgresql": ["DROP TRIGGER IF EXISTS {table}_{verb} ON {table}"],
    "sqlite": ["DROP TRIGGER IF EXISTS {table}_{verb}"],
}


class Command(flush.Command):
    """Django's `flush`, which has to empty the append-only tables too."""

    def handle(self, **options):
        triggers.run_on_guarded(options["database"], DROP)
        try:
            super().handle(**options)
        finally:
            triggers.install(options["database"])
