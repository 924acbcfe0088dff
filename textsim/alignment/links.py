"""What an alignment consists of."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

Numbers = tuple[int, ...]
Match = tuple[Numbers, Numbers, float | None]  # A link without its text.

_SURE = 0.8


@dataclass(frozen=True, slots=True)
class Link:
    """Sentences that translate each other. A gap is a link with one empty side: a sentence without a counterpart.

    Attributes:
        source: The numbers of the source sentences, counted from 0.
        target: The numbers of the target sentences.
        score: The probability that the link is right; with preset `paper` or a named measure, that measure's value.
            None for a gap, and where the measure cannot score the sentences.
        source_text: The source sentences, joined by spaces.
        target_text: The target sentences, joined by spaces.
        doubtful: Whether a person should check the link. A gap is never marked.
    """

    source: Numbers
    target: Numbers
    score: float | None
    source_text: str
    target_text: str
    doubtful: bool = False


def doubts(matches: Sequence[Match], are_probabilities: bool) -> list[bool]:
    """A link is doubtful if it shares its target, or scores below 0.8: for a measure, 0.8 of the median score."""
    typical = 1.0 if are_probabilities else median([score for _, _, score in matches if score is not None] or [0.0])
    least, uses = typical - (1 - _SURE) * abs(typical), Counter(target for _, target, _ in matches)
    return [bool(i and j) and (score is None or score < least or uses[j] > 1) for i, j, score in matches]
