from collections import Counter

import numpy as np
import pytest

from textsim.evaluation import corrected_shares, paired_test, proportion


def test_the_interval_is_wilsons():
    assert proportion(35, 100) == pytest.approx((0.35, 0.2636, 0.4475), abs=1e-4)
    assert proportion(0, 5) == pytest.approx((0, 0, 0.4345), abs=1e-4)


def test_corrected_shares_undo_a_bias_and_their_intervals_cover_the_truth():
    draw, milieus, true_shares = np.random.default_rng(0), list("abcd"), [0.55, 0.25, 0.15, 0.05]
    truth = draw.choice(milieus, 20_000, p=true_shares)
    guess = np.where(draw.random(len(truth)) < 0.6, truth, draw.choice(milieus, len(truth)))
    counts = Counter(guess.tolist())
    assert counts["a"] / len(truth) < 0.45

    estimates = []
    for _ in range(300):
        drawn = draw.choice(len(truth), 100, replace=False)
        sample = list(zip(truth[drawn].tolist(), guess[drawn].tolist(), strict=True))
        estimates.append(list(corrected_shares({}, counts, sample, milieus).values()))
    value, low, high = np.moveaxis(np.array(estimates), 2, 0)
    assert value.mean(axis=0) == pytest.approx(true_shares, abs=0.015)
    assert 0.92 < ((low <= true_shares) & (high >= true_shares)).mean() < 0.99


def test_shares_that_are_all_known_need_no_correction():
    assert corrected_shares({"a": 3, "b": 1}, {}, [("a", "b")], "ab") == {"a": (0.75,) * 3, "b": (0.25,) * 3}


@pytest.mark.parametrize(
    ("gained", "lost", "verdict"),
    [(6, 0, "better"), (5, 0, "too few reviews to tell"), (2, 12, "worse"), (0, 0, "too few reviews to tell")],
)
def test_only_answers_on_which_two_methods_differ_decide_between_them(gained, lost, verdict):
    result = paired_test([(False, True)] * gained + [(True, False)] * lost + [(True, True)] * 50)
    assert result == (50 + gained + lost, 50 + lost, 50 + gained, gained, lost, verdict)
