"""What a process needs to reach the service: its settings and both servers."""

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from db.connection import Database
from tasks.queue.streams import Stream
from tasks.settings import Settings
from textsim import InputError

_BAD_VALUE_CLASSES = ("22", "54")  # SQLSTATE: data exception, program limit exceeded.


class Service:
    def __init__(self, settings: Settings) -> None:
        assert settings.database_url and settings.redis_url
        self.settings = settings
        self.database = Database(settings.database_url, settings.takeover)
        try:
            self.redis = Redis.from_url(
                settings.redis_url,
                protocol=2,
                socket_timeout=30,
                socket_connect_timeout=5,
                socket_keepalive=True,
                retry=Retry(NoBackoff(), 1),
            )
        except ValueError:
            raise InputError("MILIEU_REDIS_URL must look like redis://:password@host:6379/0") from None
        self.answers = Stream(self.redis, "milieu:answers", settings.takeover)
        self.translations = Stream(self.redis, "milieu:translations", settings.takeover)
        self.streams = {stream.name: stream for stream in (self.answers, self.translations)}


def is_outage(error: Exception) -> bool:
    """Whether the fault lies with a server or the machine, and so with no message or job."""
    if isinstance(error, DBAPIError):
        return not (getattr(error.orig, "pgcode", None) or "").startswith(_BAD_VALUE_CLASSES)
    return isinstance(error, SQLAlchemyError | RedisError | OSError)


def describe(error: BaseException) -> str:
    """Name an error without its message, which may quote an answer or a password."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return f"{type(cause).__module__}.{type(cause).__qualname__}".removeprefix("builtins.")
