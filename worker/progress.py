"""Notes and progress bars. Both go to stderr, so that stdout holds only results."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_FRAMES = 0.1


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`. On a terminal, a progress bar appears if that takes more than a moment."""
    if not sys.stderr.isatty():
        return iter(items)
    if total is None and isinstance(items, Sized):
        total = len(items)
    return _with_bar(iter(items), description, total)


def _with_bar(items: Iterator[Item], description: str, total: int | None) -> Iterator[Item]:
    next_frame = time.monotonic() + _SECONDS_BEFORE_BAR
    done = 0
    for item in items:
        yield item
        done += 1
        if time.monotonic() > next_frame:
            break
    else:
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,}"),
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        task = progress.add_task(description, total=total, completed=done)
        for item in items:
            yield item
            done += 1
            if (now := time.monotonic()) > next_frame:
                progress.update(task, completed=done)
                next_frame = now + _SECONDS_BETWEEN_FRAMES
