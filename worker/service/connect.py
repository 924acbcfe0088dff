"""Reaching the service from a command, and saying in one line why that fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import OutOfMemoryError, RedisError
from sqlalchemy.exc import DBAPIError

from migrations import require_migrated
from tasks.service import Service
from tasks.settings import Settings, read_settings
from textsim import InputError
from worker.local.address import running_address


def settings_with_servers() -> Settings:
    """The settings, naming the local servers unless they name others."""
    settings = read_settings()
    if settings.database_url:
        return settings
    address = running_address(settings.home.expanduser())
    if address is None:
        raise InputError(
            "the service is not running; start `milieu up`, or set MILIEU_DATABASE_URL and MILIEU_REDIS_URL"
        )
    return settings.model_copy(update={"database_url": address.database_url, "redis_url": address.redis_url})


@contextmanager
def connect(migrated: bool = True) -> Iterator[Service]:
    service = Service(settings_with_servers())
    with server_errors_explained():
        if migrated:
            with service.database.transaction() as connection:
                require_migrated(connection)
        yield service


@contextmanager
def server_errors_explained() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = " ".join(str(error.orig).strip().splitlines()[0].split())
        hint = "" if getattr(error.orig, "pgcode", None) else "; check MILIEU_DATABASE_URL and the server"
        if cause.startswith(("permission denied for schema public", "permission denied for database")):
            hint = "; the user must own the database, or be granted CREATE on it and on its schema public"
        raise InputError(f"PostgreSQL: {cause}{hint}") from None
    except OutOfMemoryError:
        raise InputError("Redis is full; run this again when the workers have drained it, or raise maxmemory") from None
    except RedisError as error:
        raise InputError(f"Redis: {str(error).rstrip('.')}; check MILIEU_REDIS_URL and the server") from None
