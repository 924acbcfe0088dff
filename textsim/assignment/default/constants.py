"""The default preset's constants that were chosen on data. `benchmarks/verdict.py` shows how they hold elsewhere."""

from dataclasses import dataclass

THRESHOLD = 0.25  # A score below this fits no milieu. It is a power of 2, so it is the same in any precision.


@dataclass(frozen=True, kw_only=True)
class Constants:
    # Which milieu: the weights of a word's signals.
    nearness: float = 0.5
    centroid: float = 0.5
    likeness: float = 0.4

    # Does any fit: the weights beside the centroid's 1, and the sum that is needed.
    fit_likeness: float = 0.8
    fit_spectral: float = 0.25
    fit_smoothing: float = 0.3  # The weight of how well the answers that resemble this one fit.
    fit_chance: float = 0.03  # Taken off for each word, since a long text about nothing gathers many small likenesses.
    fit_needed: float = 0.17
    fit_penalty: float = 15.0  # The ridge penalty of that smoothing.
    background: float = 0.5  # In it, the texts of random words weigh this much of what the answers weigh.

    # Self-training.
    rounds: int = 6
    temperature: float = 0.08
    strength: float = 1.5
    penalty: float = 6.0  # The ridge penalty at 1,000 answers. It grows with the root of their number.
    ngram_scale: float = 1.2
    own_pull: float = 1.0  # Estimates how far an answer's own label moves its prediction, for each unit of its dual.
    debiasing: float = 0.5  # This much of the mean word's term is put down to the keywords, and not to the members.
    coherence: float = 0.3  # The exponent from a milieu's coherence to its gain.
    half_belief: float = 200  # With this many answers, half of the milieus' uneven shares is learnt.

    # The weights of `confidence.features`, without and with self-training.
    unfitted_odds: tuple[float, ...] = (-1.72, 0, 8.1, 0)
    fitted_odds: tuple[float, ...] = (-2.37, 1.86, 0.85, 13.1)
