"""Guards on the tables of `AppendOnly` models.

They are set after every `migrate`, not in a migration, because SQLite drops a table's triggers whenever
a migration rebuilds it.
"""

from django.apps import apps
from django.db import connections

from .models import AppendOnly

POSTGRESQL = [
    "CREATE OR REPLACE FUNCTION append_only() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
    "RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$",
    "CREATE OR REPLACE TRIGGER {table}_{verb} BEFORE {verb} ON {table} "
    "FOR EACH ROW EXECUTE FUNCTION append_only()",
]
SQLITE = [
    "CREATE TRIGGER IF NOT EXISTS {table}_{verb} BEFORE {verb} ON {table} "
    "BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
]


def run_on_guarded(using: str, statements: dict[str, list[str]]) -> None:
    """Runs the statements for this kind of database, once for each append-only table and each verb."""
    connection = connections[using]
    guarded = {model._meta.db_table for model in apps.get_models() if issubclass(model, AppendOnly)}
    with connection.cursor() as cursor:
        for table in guarded.intersection(connection.introspection.table_names()):
            for verb in ("update", "delete"):
                for statement in statements[connection.vendor]:
                    cursor.execute(statement.format(table=table, verb=verb))


def install(using: str) -> None:
    run_on_guarded(using, {"postgresql": POSTGRESQL, "sqlite": SQLITE})
