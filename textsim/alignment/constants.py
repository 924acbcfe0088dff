"""The fitted constants. `python -m benchmarks.fit_alignment DATA` prints the weights anew."""

import numpy as np

# How often each of `lattice.SHAPES` is expected before the texts are seen: a row for each size of the source group.
SHAPE_SHARES = np.array(
    [
        *(0.7000, 0.0900, 0.0150, 0.0030),
        *(0.0900, 0.0200, 0.0040, 0.0005),
        *(0.0150, 0.0040, 0.0015, 0.0003),
        *(0.0030, 0.0005, 0.0003, 0.0001),
        *(0.0264, 0.0264),
    ]
)

# What each signal usually says of a true pair, and of a chance pair.
USUAL_LEVELS: dict[str, dict[str, tuple[float, float]]] = {
    "words": {"vector": (0.62, 0.04), "grams": (0.45, 0.05), "words": (0.45, 0.06), "spectral": (0.87, 0.64)},
    "encoder": {"vector": (0.83, 0.2), "grams": (0.45, 0.05), "words": (0.5, 0.08)},
    "two languages": {"vector": (0.83, 0.2), "grams": (0.2, 0.02), "words": (0.5, 0.08)},
    "measure": {},
}

# The features. A signal's name alone is its value, scaled to 0 for a chance pair and 1 for a typical true pair.
#   amount, root        the link's mean length in hundreds of characters, and its square root
#   X by amount, root   signal X times that, since a long link is stronger evidence
#   X each, X worst     the mean and the minimum of X over the link's sentences
#   X at all            X capped at 0.5: whether the sentences have anything in common
#   length              how badly the two sides' lengths fit
#   gap length          the log length of a sentence that is left without a counterpart
#   merged              the number of sentences beyond one a side
#   other stop, start   the sides end in different marks, or only one starts in lower case
#   other count         the sides hold different numbers of sentences
#   unfinished inside   a merged sentence lacks a full stop; abbreviation inside: it ends in an abbreviation
#   crowding            how much a sentence resembles its runners-up
#   one                 the intercept
ORDERED_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "gap length": 0.59,
        "merged": -2.45,
        "merged on both sides": -0.22,
        "length": -3.12,
        "amount": -0.55,
        "root": -0.31,
        "other stop": -0.26,
        "other start": -0.5,
        "unfinished inside": 0.0,
        "vector": 0.74,
        "vector by root": 0.82,
        "words by amount": 2.4,
        "words each": 1.48,
        "words worst": 1.34,
        "other count": -1.1,
        "grams by root": 1.1,
        "spectral each": 0.64,
    },
    "encoder": {
        "gap length": -0.65,
        "merged": -0.26,
        "merged on both sides": -0.03,
        "length": -2.35,
        "amount": -2.12,
        "root": -1.92,
        "other stop": -1.03,
        "other start": -0.96,
        "unfinished inside": 0.79,
        "vector": 1.13,
        "vector by root": 2.11,
        "words by amount": 2.23,
        "words each": 0.78,
        "words worst": 2.73,
        "other count": -1.27,
        "abbreviation inside": 2.06,
        "grams by root": 0.47,
    },
    "measure": {
        "gap length": 0.44,
        "merged": -1.39,
        "merged on both sides": -0.89,
        "length": -4.13,
        "amount": 1.27,
        "root": -1.79,
        "other stop": -0.52,
        "other start": -0.89,
        "unfinished inside": -0.41,
        "other count": -1.67,
        "measure each": 2.98,
        "measure each by root": 3.82,
        "measure worst": 1.97,
    },
    "two languages": {
        "gap length": -0.86,
        "merged": 0.66,
        "merged on both sides": -0.39,
        "length": -2.27,
        "amount": -2.09,
        "root": -2.81,
        "other stop": -0.86,
        "other start": -0.99,
        "unfinished inside": 0.91,
        "vector": 2.24,
        "vector by root": 2.46,
        "words by amount": 2.26,
        "words each": 0.0,
        "words worst": 3.86,
        "abbreviation inside": 2.3,
        "grams by amount": 0.39,
    },
}

UNORDERED_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "one": -2.0,
        "length": -2.53,
        "root": -2.61,
        "crowding": -4.0,
        "vector": 2.68,
        "grams": 2.64,
        "words": 1.72,
        "spectral": 1.16,
        "words by root": 2.12,
        "vector by root": 1.66,
        "words at all": 4.02,
        "vector at all": 3.4,
    },
    "encoder": {
        "one": -2.0,
        "length": -1.77,
        "root": -3.65,
        "crowding": -4.0,
        "vector": 6.12,
        "words": 2.26,
        "words by root": 2.17,
        "vector by root": 3.61,
        "words at all": 3.25,
        "vector at all": 2.44,
    },
    "measure": {"one": -2.0, "length": -3.55, "root": 0.86, "measure": 7.46, "measure by root": 1.9},
}
UNORDERED_WEIGHTS["two languages"] = UNORDERED_WEIGHTS["encoder"]  # No shuffled set has two languages.
