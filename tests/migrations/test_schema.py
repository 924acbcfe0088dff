from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import ProgrammingError

from db.models import Base
from db.views import VIEWS
from migrations import CONTEXT_OPTIONS, upgrade
from tests.commands import milieu
from tests.platform import Platform


@pytest.mark.filterwarnings("ignore:Did not recognize type .store.verdict")
def test_models_and_migrations_agree(platform):
    platform.apply()
    with platform.service.database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=CONTEXT_OPTIONS), Base.metadata) == []


def test_every_view_is_commented_and_can_be_exported(idle):
    comments = idle.sql("""SELECT viewname, obj_description(('public.' || viewname)::regclass)
        FROM pg_views WHERE schemaname = 'public'""")
    assert {name for name, comment in comments if comment} == set(VIEWS)
    for view in VIEWS:
        assert milieu("export", view, "--format", "csv").out.count("\n") == 1


def test_the_reader_role_reads_the_views_and_nothing_else(idle):
    for view in VIEWS:
        assert idle.sql(f"SET LOCAL ROLE milieu_reader; SELECT * FROM {view}") == []
    for statement in ("TABLE store.answers", "TABLE store.state", "DELETE FROM rejects", "TABLE milieu_revision"):
        with pytest.raises(ProgrammingError, match="permission denied"):
            idle.sql(f"SET LOCAL ROLE milieu_reader; {statement}")


def test_every_table_can_be_changed_under_a_publication_of_all_tables(platform):
    platform.apply()
    without_identity = """SELECT relname FROM pg_class c
        WHERE relnamespace IN ('store'::regnamespace, 'public'::regnamespace) AND relkind = 'r' AND relreplident <> 'f'
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)"""
    assert platform.column(without_identity) == []


def test_of_several_migrations_at_once_one_does_the_work(new_service):
    database = new_service(template="template0").database

    def migrate(_):
        with database.transaction() as connection:
            return upgrade(connection)

    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(migrate, range(3))) == [False, False, True]


def test_an_unmigrated_or_newer_database_gets_one_line(new_service, monkeypatch):
    platform = Platform(new_service(template="template0"), None, None).named_in(monkeypatch)
    assert milieu("status", status=2).err == "error: the database is not migrated; run `milieu migrate`\n"
    assert "is migrated" in milieu("migrate").err
    assert "up to date" in milieu("migrate").err
    platform.sql("UPDATE milieu_revision SET version_num = '9999'")
    assert "newer release" in milieu("migrate", status=2).err
