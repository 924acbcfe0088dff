"""Real servers for the service's tests. Each test process starts its own, once."""

import itertools
import re
import signal

import pytest
from sqlalchemy import text

from db.connection import Database
from migrations import upgrade
from tasks.settings import Settings
from tests.patient import PATIENCE, patient_service
from tests.platform import Platform, running
from tests.textsim.conftest import made_up_vectors, write_word2vec
from worker.local import servers as local
from worker.local.programs import conda_programs

_database_numbers = itertools.count()


def pytest_addoption(parser):
    parser.addoption(
        "--servers", action="append", help="the conda-forge packages of a PostgreSQL and a Redis to test on"
    )


def pytest_configure(config):
    if packages := config.getoption("--servers"):
        programs = conda_programs(re.sub(r"\W+", "-", " ".join(packages)), packages)
        local.server_programs = lambda: programs
        local.LOCALE_OPTIONS = []  # PostgreSQL has them from version 17 on.


@pytest.fixture(autouse=True)
def no_configured_servers(monkeypatch, tmp_path):
    """A developer's own settings must not point a test at real data."""
    for name in Settings.model_fields:
        monkeypatch.delenv(f"MILIEU_{name.upper()}", raising=False)
    monkeypatch.setenv("MILIEU_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MILIEU_TAKEOVER_SECONDS", "60")  # For commands. Workers get their service's settings.


@pytest.fixture(scope="session")
def vectors_file(tmp_path_factory):
    return write_word2vec(tmp_path_factory.mktemp("vectors") / "tiny.vec", made_up_vectors())


@pytest.fixture(scope="session")
def new_service(tmp_path_factory):
    """Makes a service on a new database, a clone of a migrated one unless `template` says otherwise."""
    settings = Settings.model_construct(home=tmp_path_factory.mktemp("servers"), takeover_seconds=2)
    with local.local_servers(settings) as servers:
        servers.postgres.stop_signal = signal.SIGQUIT  # Flushing every test's database would take half a minute.
        settings = servers.service.settings
        server_url, redis_url = settings.database_url.rpartition("/")[0], settings.redis_url.rpartition("/")[0]
        administrator = Database(settings.database_url, PATIENCE)

        def create(name, template):
            with administrator.engine.connect() as connection:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                connection.execute(text(f"CREATE DATABASE {name} TEMPLATE {template}"))
            return f"{server_url}/{name}"

        migrated = Database(create("migrated", "template0"), PATIENCE)
        with migrated.transaction() as connection:
            upgrade(connection)
        migrated.engine.dispose()

        def make(redis_number=0, template="migrated", **changes):
            changes["database_url"] = create(f"test_{next(_database_numbers)}", template)
            changes["redis_url"] = f"{redis_url}/{redis_number}"
            service = patient_service(settings.model_copy(update=changes))
            service.redis.flushdb()
            return service

        yield make


@pytest.fixture
def idle(new_service, vectors_file, tmp_path, monkeypatch):
    """A service for this test alone, with no worker running."""
    service = new_service()
    yield Platform(service, vectors_file, tmp_path).named_in(monkeypatch)
    service.database.engine.dispose()


@pytest.fixture(scope="session")
def _service_with_worker(new_service, tmp_path_factory):
    service = new_service(redis_number=1, webhook_timeout_seconds=1)
    log = tmp_path_factory.mktemp("worker") / "log"
    secret = {"MILIEU_WEBHOOK_SECRET": Platform.WEBHOOK_SECRET}
    with running(service, "worker", "--concurrency", "2", log=log, environment=secret):
        yield service, log


@pytest.fixture
def platform(_service_with_worker, vectors_file, tmp_path, monkeypatch):
    """An empty service with a real worker, which the tests share because it takes seconds to start."""
    service, log = _service_with_worker
    platform = Platform(service, vectors_file, tmp_path, log).named_in(monkeypatch)
    platform.empty()
    return platform


@pytest.fixture
def marketed(platform):
    """With a segmentation, and enough anonymous answers that new ones are `assigned` and can trigger."""
    platform.apply(quantile=0.0)
    platform.publish(*(platform.answer(f"old-{i}", "Garten und", "earlier", member="") for i in range(30)))
    return platform
