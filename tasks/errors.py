"""Whose fault an error is, and how to name it without quoting an answer or a password."""

import builtins

import redis
from sqlalchemy import exc

# Prefixes of SQLSTATE.
_CONTENTION = (
    "40",  # deadlock, serialisation failure
    "55P03",  # lock time-out
)
_PASSING = (
    *_CONTENTION,
    "08",  # connection exception
    "25006",  # read-only transaction
    "25P03",  # idle-in-transaction time-out
    "53",  # out of disk, memory or connections
    "57P",  # shutdown, start-up
)
_ABOUT_VALUES = (
    "21",  # cardinality violation
    "22",  # data exception
    "23",  # constraint violation
    "54",  # program limit exceeded
    "P0",  # raised by a trigger
)
_QUOTES_NO_VALUE = (*_PASSING, "23", "42501", "42P01", "42703", "55", "57")

_PASSING_ERRORS = (
    builtins.ConnectionError,
    builtins.TimeoutError,
    exc.TimeoutError,
    redis.ConnectionError,
    redis.TimeoutError,
    redis.OutOfMemoryError,
)


def is_outage(error: Exception) -> bool:
    """Whether the error passes by itself, so that the same work is worth trying again."""
    if isinstance(error, exc.DBAPIError):
        if state := _sqlstate(error):
            return state.startswith(_PASSING)
        return isinstance(error, exc.OperationalError | exc.InterfaceError) or error.connection_invalidated
    return isinstance(error, _PASSING_ERRORS)


def is_contention(error: Exception) -> bool:
    """Whether the work gave way to other work that held a lock."""
    return isinstance(error, exc.DBAPIError) and _sqlstate(error).startswith(_CONTENTION)


def may_be_due_to_input(error: Exception) -> bool:
    """Whether a message can cause this. A missing permission or file is no outage, but no message's fault either."""
    if isinstance(error, exc.DBAPIError):
        return _sqlstate(error).startswith(_ABOUT_VALUES)
    return not isinstance(error, exc.SQLAlchemyError | redis.RedisError | OSError)


def describe(error: BaseException) -> str:
    """The error's type, and its message only where that can hold no answer, member or password."""
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    name = f"{type(cause).__module__}.{type(cause).__qualname__}".removeprefix("builtins.")
    if isinstance(error, exc.DBAPIError) and _sqlstate(error).startswith(_QUOTES_NO_VALUE):
        return f"{name} ({cause.diag.message_primary})"  # type: ignore[union-attr]
    if isinstance(error, OSError) and error.strerror:
        return f"{name} ({': '.join(str(part) for part in (error.strerror, error.filename) if part)})"
    return name


def _sqlstate(error: exc.DBAPIError) -> str:
    return getattr(error.orig, "pgcode", None) or ""
