"""How right the assignments are, by the reviews that were drawn at random."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from worker.report.tally import Tally

if TYPE_CHECKING:
    from textsim.evaluation import Estimate

MIN_REVIEWS = 20  # With fewer, the interval spans over 40 points and a figure would mislead.


class Accuracy(NamedTuple):
    """The estimates are None while there are too few reviews."""

    sample: Sequence[tuple[str, str]]  # The reviewed and the computed milieu of each random review.
    overall: "Estimate | None" = None
    precision: "Estimate | None" = None  # Among the answers that got a milieu other than the fallback.

    def shares(self, tally: Tally, milieus: Sequence[str]) -> "dict[str, Estimate]":
        from textsim.evaluation import corrected_shares

        known = tally.statuses["reviewed"] + tally.statuses["held"]
        return corrected_shares(known, tally.totals() - known, self.sample, milieus)


def measure_accuracy(sample: Sequence[tuple[str, str]], fallback: str) -> Accuracy:
    if len(sample) < MIN_REVIEWS:
        return Accuracy(sample)
    from textsim.evaluation import proportion  # SciPy's statistics take most of a second to load.

    overall = proportion(sum(reviewed == computed for reviewed, computed in sample), len(sample))
    assigned = [reviewed == computed for reviewed, computed in sample if computed != fallback]
    return Accuracy(sample, overall, proportion(sum(assigned), len(assigned)) if assigned else None)
