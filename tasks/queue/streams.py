"""A Redis stream. An entry is deleted when it is acknowledged, so the stream's length is the backlog.

A full Redis refuses most writes, and every transaction. Consuming uses only commands that it still serves.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from redis import OutOfMemoryError, Redis, ResponseError

GROUP = "milieu"
_CONSUMER = "worker"  # Entries are taken over by their own idle time, so all workers can share a name.
_CREATE_GROUP_WHEN_FULL = """#!lua flags=allow-oom
return redis.call('XGROUP', 'CREATE', KEYS[1], ARGV[1], '0', 'MKSTREAM')"""

Fields = Mapping[str, str] | Mapping[bytes, bytes]


class Message(NamedTuple):
    id: bytes
    fields: dict[bytes, bytes]


class Abandoned(NamedTuple):
    id: bytes
    deliveries: int  # Those that ended in a crash or a stall; `hand_back` does not count.


def locate(message_id: bytes) -> tuple[datetime, int]:
    """When a message was queued, and a number that sorts as its id does."""
    milliseconds, sequence = map(int, message_id.split(b"-"))
    return datetime.fromtimestamp(milliseconds / 1000, UTC), milliseconds * 10**20 + sequence


def _milliseconds(duration: timedelta) -> int:
    return round(duration.total_seconds() * 1000)


class Stream:
    def __init__(self, redis: Redis, name: str, takeover: timedelta) -> None:
        self.name = name
        self._redis: Any = redis  # redis-py types every reply as a union of all that it could be.
        self._takeover = _milliseconds(takeover)

    def publish(self, messages: Iterable[Fields]) -> list[bytes]:
        pipeline = self._redis.pipeline(transaction=False)
        for fields in messages:
            pipeline.execute_command("XADD", self.name, "*", *chain.from_iterable(fields.items()))
        return list(pipeline.execute())

    def wait_for_work(self, wait: timedelta) -> bool:
        """Whether there is a message that no worker has, or that one has had for too long. Takes nothing."""
        self.require_primary()
        last_delivered = self._group()["last-delivered-id"]
        return bool(
            self.abandoned(1) or self._redis.xread({self.name: last_delivered}, count=1, block=_milliseconds(wait))
        )

    def require_primary(self) -> None:
        """Raise on a replica, which would serve reads for ever. Writes nothing."""
        self._redis.xack(self.name, GROUP, "0-0")

    def read(self, count: int, wait: timedelta) -> list[Message]:
        reply = self._redis.xreadgroup(GROUP, _CONSUMER, {self.name: ">"}, count, _milliseconds(wait) or None)
        return [Message(*entry) for entry in reply[0][1]] if reply else []

    def abandoned(self, count: int) -> list[Abandoned]:
        pending = self._redis.xpending_range(self.name, GROUP, "-", "+", count, idle=self._takeover)
        return [Abandoned(entry["message_id"], entry["times_delivered"]) for entry in pending]

    def take_over(self, ids: Sequence[bytes]) -> list[Message]:
        """Leaves out the messages for which another process was faster."""
        return [Message(*entry) for entry in self._redis.xclaim(self.name, GROUP, _CONSUMER, self._takeover, list(ids))]

    def hand_back(self, messages: Sequence[Message], deliveries: int) -> None:
        """Let any process take these over at once, and reset their count of deliveries."""
        ids = [message.id for message in messages]
        self._redis.xclaim(self.name, GROUP, _CONSUMER, 0, ids, self._takeover, retrycount=deliveries, justid=True)

    def acknowledge(self, messages: Sequence[Message]) -> None:
        # Deleted first: if only that happens, the next takeover clears what is still pending.
        ids = [message.id for message in messages]
        self._redis.pipeline(transaction=False).xdel(self.name, *ids).xack(self.name, GROUP, *ids).execute()

    def backlog(self) -> tuple[int, timedelta]:
        """How many messages are not stored yet, and the age of the oldest."""
        oldest = self._redis.xrange(self.name, count=1)
        age = self.clock() - locate(oldest[0][0])[0] if oldest else timedelta(0)
        return self._redis.xlen(self.name), max(age, timedelta(0))

    def unread_for(self) -> timedelta:
        """How long the oldest message that no worker has taken has waited."""
        unread = self._redis.xread({self.name: self._group()["last-delivered-id"]}, count=1)
        return self.clock() - locate(unread[0][1][0][0])[0] if unread else timedelta(0)

    def peek(self) -> Iterator[Message]:
        """The messages that are not stored yet, oldest first."""
        start = b"-"
        while entries := self._redis.xrange(self.name, start, count=5000):
            yield from (Message(*entry) for entry in entries)
            start = b"(" + entries[-1][0]

    def clock(self) -> datetime:
        """The time by the clock that stamps the ids."""
        seconds, microseconds = self._redis.time()
        return datetime.fromtimestamp(seconds, UTC) + timedelta(microseconds=microseconds)

    def _group(self) -> dict[str, Any]:
        """The workers' consumer group, made anew if the stream has been deleted."""
        groups = self._redis.xinfo_groups(self.name) if self._redis.exists(self.name) else []
        for group in groups:
            if group["name"] == GROUP.encode():
                return dict(group)
        try:
            self._create_group()
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise
        return self._group()

    def _create_group(self) -> None:
        try:
            self._redis.xgroup_create(self.name, GROUP, id="0", mkstream=True)
        except OutOfMemoryError:  # Publishers filled Redis before any worker ran.
            self._redis.eval(_CREATE_GROUP_WHEN_FULL, 1, self.name, GROUP)
