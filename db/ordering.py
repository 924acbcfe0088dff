"""Which of an answer's messages counts.

The rule reads the messages in the order of the queue. Workers store them in any order, so an answer that has had more
than one message keeps a short history, and the rule is applied to all of it again.
"""

from collections.abc import Iterable
from datetime import timedelta
from hashlib import blake2b
from math import inf
from typing import NamedTuple

POSITIONS_PER_MILLISECOND = 10**20  # A position is a stream id as one number.
UNKNOWN_TEXT = "?"  # The digest of a withdrawn text that was never recorded. Any text may be a repeat of it.
CLOCK_SKEW = timedelta(minutes=5)  # How far the platform's clock may be behind the queue's.
MAX_HISTORY = 100


class Entry(NamedTuple):
    """One message in an answer's history."""

    position: int
    digest: str | None  # Of the text. None for a withdrawal.
    date: float | None  # The message's own date, in seconds.
    replaces: bool = False


def text_digest(text: str | None) -> str | None:
    return None if text is None else blake2b(text.encode(), digest_size=4).hexdigest()


def accepted(history: Iterable[Entry]) -> list[Entry]:
    """The messages that took effect, of a history in the order of the queue. The last one counts."""
    taken: list[Entry] = []
    dates: dict[str | None, set[float | None]] = {}  # For each text so far, the dates that it came with.
    newest = -inf
    for entry in history:
        if not taken or _supersedes(entry, taken[-1], dates, newest):
            taken.append(entry)
            newest = max(newest, _time(entry))
        dates.setdefault(entry.digest, set()).add(entry.date)
    return taken


def _supersedes(entry: Entry, current: Entry, dates: dict[str | None, set[float | None]], newest: float) -> bool:
    if entry.digest is None or entry.replaces:
        return True
    is_known = entry.digest in dates or UNKNOWN_TEXT in dates
    if current.digest is None:  # Only what is certainly new brings a withdrawn answer back.
        return not is_known if entry.date is None else entry.date > newest
    if entry.date is None:
        return True
    if current.date is not None:
        return entry.date >= current.date
    # The two times are by different clocks. A repeat of an earlier message never wins, and a new text is given leeway.
    if entry.digest != current.digest and entry.date in dates.get(entry.digest, ()):
        return False
    return entry.date >= _time(current) - CLOCK_SKEW.total_seconds()


def _time(entry: Entry) -> float:
    return entry.position // POSITIONS_PER_MILLISECOND / 1000 if entry.date is None else entry.date


def shortened(history: list[Entry]) -> list[Entry]:
    """At most `MAX_HISTORY` entries: the latest message that took effect for each text, and as many others as fit."""
    if len(history) <= MAX_HISTORY:
        return history
    taken = accepted(history)
    needed = sorted({entry.digest: entry for entry in taken}.values())[-MAX_HISTORY // 2 :]
    return sorted({*needed, *taken[-MAX_HISTORY // 2 :]})
