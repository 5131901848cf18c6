"""The database's tables, as of today's migrations or of those that an older release had."""

from collections.abc import Iterable
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from ...plumbing.core.refusals import Conflict

Migration = tuple[str, str]  # an app and a name


def latest_migrations() -> list[Migration]:
    """The last one of each app, libraries' included. They stand for all that came before."""
    return MigrationLoader(None).graph.leaf_nodes()


def unknown_among(migrations: Iterable[Migration]) -> list[Migration]:
    return sorted(set(migrations) - set(MigrationLoader(None).disk_migrations))


def with_tables(apps: Apps) -> list[type[Model]]:
    return [model for model in apps.get_models() if model._meta.managed and not model._meta.proxy]


def applied_models() -> list[type[Model]]:
    """The models as the database has them now, under the names that they had then."""
    loader = MigrationLoader(connection)
    applied = [migration for migration in loader.applied_migrations if migration in loader.graph.nodes]
    tables = connection.introspection.table_names()
    models = with_tables(loader.project_state(applied).apps)
    return [model for model in models if model._meta.db_table in tables]


def require_own_database() -> None:
    cache: Any = settings.CACHES["default"]  # no migration makes its table
    others = set(connection.introspection.table_names())
    others -= set(connection.introspection.django_table_names())
    others -= {"django_migrations", cache["LOCATION"]}
    # A site's own database may have other tables too: those that a later migration renames, for one.
    if others and not any(model.__name__ == "Job" for model in applied_models()):
        raise Conflict(
            f"The database “{connection.settings_dict['NAME']}” has another program's tables, such as "
            f"{min(others)}. Nothing was changed. Point DATABASE_URL to an empty database, or unset it."
        )


def migrate() -> None:
    require_own_database()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def build_as_of(migrations: list[Migration]) -> Apps:
    """Gives an empty site the tables that those migrations make, and returns their models."""
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(migrations, clean_start=True)
    wanted = {(migration.app_label, migration.name) for migration, _ in plan}
    if set(executor.loader.applied_migrations) - wanted:
        _drop_tables()  # rather than migrate backwards, which not every migration can
        executor = MigrationExecutor(connection)
    return executor.migrate(migrations).apps


def _drop_tables() -> None:
    models = applied_models()
    with connection.schema_editor() as editor:
        for model in models:
            editor.delete_model(model)
        MigrationRecorder(connection).flush()
