"""The fitted weights, which serve all vectors, encoders and languages.

`python -m benchmarks.fit_alignment DATA` fits them. Similarities are scaled to 0 for a chance pair and 1 for a
typical true pair. A link's length is the mean of its two sides', in hundreds of characters.
"""

ORDERED_WEIGHTS = {
    "length": -5.34,  # With the next one, the bar that the similarities have to clear.
    "root length": 1.61,  # The square root of the length.
    "length mismatch": -2.02,
    "vector": 3.11,  # The cosine of the two sides, times the root length.
    "words": 1.77,  # The sum over the sentences of how well their words are matched, each times its root length.
    "words both ways": 2.42,  # How well the words of the worse side are matched, times the length.
    "unmatched": -3.22,  # The sum over the sentences of what their match lacks of 0.5. A fragment hardly counts.
    "ends differ": -1.02,  # The sides end in different marks, or only one starts in lower case.
    "counts differ": -0.44,  # The sides hold different numbers of sentences.
    "runs on": 0.53,  # Where two sentences are joined, the first has no full stop or the second starts in lower case.
    "false stop": 1.38,  # There, the first ends like an abbreviation or the second is a stray mark.
}

# The same for a named measure. It scores single sentences only, so it cannot see that two together match a third.
MEASURE_WEIGHTS = {
    "length": -0.82,
    "root length": 1.13,
    "length mismatch": -3.17,
    "vector": 3.62,
    "words": 1.22,
    "words both ways": 1.12,
    "unmatched": -2.89,
    "ends differ": -1.94,
    "counts differ": -1.56,
    "runs on": -0.13,
    "false stop": -0.44,
}

UNORDERED_WEIGHTS = {
    "pair": -2.0,  # The intercept.
    "root length": -3.5,
    "length mismatch": -1.53,
    "vector": 2.66,  # The cosine, times the root length.
    "words": 5.84,  # How well the words of the worse side are matched, times the root length.
    "anything shared": 6.47,  # The sum of both similarities, each capped at 0.5.
    "marks differ": -0.73,  # Only one side has a quotation mark, or a question mark.
    "crowding": -6.2,  # How much the two sentences resemble their runners-up.
    "context": 0.27,  # How much each resembles the other's neighbours.
}

# The log-odds that an ordered link is right, from what `ordered.score_features` describes.
SCORE_WEIGHTS = {"intercept": 0.52, "path": 0.86, "resemblance": 0.67, "closeness": 2.09}
