"""What an alignment consists of."""

from dataclasses import dataclass

Numbers = tuple[int, ...]
Match = tuple[Numbers, Numbers, float | None]  # A link without its text.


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
    """

    source: Numbers
    target: Numbers
    score: float | None
    source_text: str
    target_text: str
