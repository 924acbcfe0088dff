"""The Alembic migrations. Alembic itself is imported only to run them, because every command checks the revision."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, text

from db import locks
from db.errors import RefusedError

FOLDER = Path(__file__).parent
REVISIONS = sorted(path.name.split("_")[0] for path in (FOLDER / "versions").glob("*.py"))
_VERSION_TABLE = "milieu_revision"  # Not Alembic's usual name, which the platform's own tables may use.


def _is_ours(name: str | None, kind: str, _: object) -> bool:
    if kind == "schema":
        return name == "store"
    return not (kind == "table" and str(name).startswith("assignments_"))  # Partitions come and go.


CONTEXT_OPTIONS: dict[str, Any] = {
    "version_table": _VERSION_TABLE,
    "version_table_schema": "public",
    "include_schemas": True,
    "include_name": _is_ours,
    "compare_server_default": True,
}


def _revision(connection: Connection) -> str | None:
    if connection.scalar(text(f"SELECT to_regclass('public.{_VERSION_TABLE}')")) is None:
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM public.{_VERSION_TABLE}"))
    if revision is not None and revision not in REVISIONS:
        raise RefusedError("a newer release has migrated this database; upgrade milieu-worker")
    return revision


def require_migrated(connection: Connection) -> None:
    if _revision(connection) != REVISIONS[-1]:
        raise RefusedError("the database is not migrated; run `milieu migrate`")


def upgrade(connection: Connection) -> bool:
    """Bring the schema up to date, in one transaction. Returns whether there was anything to do."""
    from alembic import command
    from alembic.config import Config

    locks.take(connection, locks.Lock.MIGRATION)
    if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise RefusedError(f"the database's encoding is {encoding}; create it with ENCODING 'UTF8'")
    if _revision(connection) == REVISIONS[-1]:
        return False
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
    return True
