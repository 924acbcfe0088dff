"""Notes and progress bars. Both go to stderr, so that stdout holds only results."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_FRAMES = 0.1


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def track(
    items: Iterable[Item], description: str, total: int | None = None, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """Yield `items`, with a `counter`. If they are batches, `size` says how much of `total` each one is."""
    if not sys.stderr.isatty():
        return iter(items)

    def counting() -> Iterator[Item]:
        with counter(description, len(items) if total is None and isinstance(items, Sized) else total) as advance:
            for item in items:
                yield item
                advance(size(item))

    return counting()


@contextmanager
def counter(description: str, total: int | None = None, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """A function that adds to the work done. On a terminal, a progress bar appears once that has taken a moment."""
    next_frame = time.monotonic() + (_SECONDS_BEFORE_BAR if shown and sys.stderr.isatty() else math.inf)
    done = 0
    bar: Progress | None = None

    def advance(step: int) -> None:
        nonlocal next_frame, done, bar
        done += step
        if (now := time.monotonic()) > next_frame:
            bar = bar or stack.enter_context(_bar(description, total, done))
            bar.update(bar.task_ids[0], completed=done)
            next_frame = now + _SECONDS_BETWEEN_FRAMES

    with ExitStack() as stack:
        yield advance


def _bar(description: str, total: int | None, done: int) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,}"),
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    bar.add_task(description, total=total, completed=done)
    return bar
