"""The Redis client: which URLs and servers it takes, and how it follows a failover."""

from typing import Any
from urllib.parse import urlsplit

from redis import (
    Connection,
    ConnectionError,
    ConnectionPool,
    ReadOnlyError,
    Redis,
    ResponseError,
    Sentinel,
    SSLConnection,
)
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from textsim import InputError

OLDEST_REDIS = 7  # Before it, a pending entry that was deleted can never be claimed, and so stays for ever.
SENTINEL_URL = "redis+sentinel://:password@host1:26379,host2:26379/name/0"
_SENTINEL_PORT = 26379
_SHORTEST_TIMEOUT = 5.0  # Seconds; longer than any blocking read.


def redis_client(url: str) -> Redis:
    try:
        if url.startswith(("redis+sentinel://", "rediss+sentinel://")):
            return _through_sentinels(url)
        options = _options(url)
        base = options.pop("connection_class", Connection)
        pool = ConnectionPool(type(base.__name__, (_LeavesReplica, base), {}), **options)
        pool.connection_class(**options)  # Rejects an unknown option now, not at the first command.
        return Redis.from_pool(pool)
    except (ValueError, TypeError):
        raise InputError(
            f"MILIEU_REDIS_URL must look like redis://:password@host:6379/0 or {SENTINEL_URL}, "
            "with no option that redis-py does not know"
        ) from None


def server_info(redis: Any) -> dict[str, Any]:
    """What INFO says; nothing for a user who may not run it."""
    try:
        return dict(redis.info())
    except ResponseError:
        return {}


def check_server(redis: Any) -> None:
    """Refuse a server on which the streams would not work."""
    server = server_info(redis)
    mode, version = server.get("redis_mode", server.get("server_mode")), str(server.get("redis_version", OLDEST_REDIS))
    if mode == "cluster":
        raise InputError("MILIEU_REDIS_URL names a Redis Cluster, which is not supported; use one primary, or Sentinel")
    if mode == "sentinel":
        raise InputError(f"MILIEU_REDIS_URL names a Sentinel; write it as {SENTINEL_URL}")
    if int(version.partition(".")[0]) < OLDEST_REDIS:
        raise InputError(f"the server is Redis {version}; Redis {OLDEST_REDIS} or newer, or Valkey, is needed")


class _LeavesReplica:
    """After a failover, only a new connection reaches the new primary. redis-py would keep the old one."""

    def read_response(self: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)  # type: ignore[misc]
        except ResponseError as error:
            if not (isinstance(error, ReadOnlyError) or "instance state changed" in str(error)):
                raise
            self.disconnect()
            raise ConnectionError("the server is a read-only replica") from None


def _options(url: str) -> dict[str, Any]:
    options = {"socket_timeout": 30, "socket_connect_timeout": 5} | parse_url(url)
    if "path" not in options:
        options.setdefault("socket_keepalive", True)
    timeout = max(options["socket_timeout"], _SHORTEST_TIMEOUT)
    # The form of the replies is not the URL's to choose.
    ours = {"protocol": 2, "decode_responses": False, "socket_timeout": timeout, "retry": Retry(NoBackoff(), 1)}
    return dict(options | ours)


def _through_sentinels(url: str) -> Redis:
    scheme, _, rest = url.partition("+sentinel://")
    authority, _, rest = rest.partition("/")
    credentials, _, hosts = authority.rpartition("@")
    path, _, query = rest.partition("?")
    name, _, number = path.partition("/")
    if not name:
        raise ValueError
    options = _options(f"{scheme}://{credentials}@/{number}?{query}")
    options["ssl"] = options.pop("connection_class", None) is SSLConnection
    for_sentinels = {key: value for key, value in options.items() if key.startswith(("socket_", "ssl"))}
    for_sentinels |= {key: options.pop(f"sentinel_{key}", None) for key in ("username", "password")}
    for_sentinels["socket_timeout"] = _SHORTEST_TIMEOUT  # A frozen Sentinel must not hold up asking the next.
    sentinels = [urlsplit(f"//{host}") for host in hosts.split(",")]
    addresses = [(each.hostname or "localhost", each.port or _SENTINEL_PORT) for each in sentinels]
    primary: Redis = Sentinel(addresses, sentinel_kwargs=for_sentinels, **options).master_for(name)
    return primary
