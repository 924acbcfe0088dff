"""How right the assignments are, by the reviews that were drawn at random."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from worker.report.tally import Tally

if TYPE_CHECKING:
    from textsim.evaluation import Estimate

MIN_REVIEWS = 20  # With fewer, the interval spans over 40 points and a figure would mislead.


class Accuracy(NamedTuple):
    """The estimates are None while there are too few reviews."""

    reviews: int
    overall: "Estimate | None" = None
    precision: "Estimate | None" = None  # Among the answers that got a milieu other than the fallback.
    shares: "dict[str, Estimate] | None" = None


def measure_accuracy(sample: Sequence[tuple[str, str]], tally: Tally, milieus: Sequence[str]) -> Accuracy:
    """`sample` has the reviewed and the computed milieu of each random review. `milieus` ends in the fallback."""
    if len(sample) < MIN_REVIEWS:
        return Accuracy(len(sample))
    from textsim.evaluation import corrected_shares, proportion  # SciPy's statistics take half a second to load.

    known: Counter[str] = tally.statuses["reviewed"] + tally.statuses["held"]
    assigned = [reviewed == computed for reviewed, computed in sample if computed != milieus[-1]]
    return Accuracy(
        len(sample),
        proportion(sum(reviewed == computed for reviewed, computed in sample), len(sample)),
        proportion(sum(assigned), len(assigned)) if assigned else None,
        corrected_shares(known, tally.totals() - known, sample, milieus),
    )
