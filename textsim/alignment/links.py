"""What an alignment consists of."""

from dataclasses import dataclass

Numbers = tuple[int, ...]
Match = tuple[Numbers, Numbers, float | None]  # A link without its text.


@dataclass(frozen=True, slots=True)
class Link:
    """Sentences that translate each other, numbered from 0. A gap has one side empty, and no score.

    The score is the probability that the link is right; with preset `paper` or a named measure, that measure's value.
    """

    source: Numbers
    target: Numbers
    score: float | None
    source_text: str
    target_text: str
