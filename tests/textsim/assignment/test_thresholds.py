import numpy as np

from textsim.assignment.thresholds import statuses, thresholds


def decide(scores, contests=None):
    scores = np.array(scores, np.float32)
    return statuses(scores, thresholds(scores, contests, 0.1), np.zeros(len(scores), bool)).tolist()


def test_only_scores_strictly_below_the_quantile_fall_back():
    assert decide(range(31)) == ["below_threshold"] * 3 + ["assigned"] * 28
    assert decide([0.3] * 40) == ["assigned"] * 40


def test_unscorable_answers_do_not_count_towards_the_thirty():
    assert decide([*range(29), np.nan]) == ["provisional"] * 29 + ["unscorable"]
    assert decide([*range(30), np.nan]).count("below_threshold") == 3


def test_a_small_contest_borrows_the_quantile_of_all_contests():
    scores = np.array([*range(100, 131), *range(10)], np.float32)
    assert thresholds(scores, ["large"] * 31 + ["small"] * 10, 0.1).tolist() == [103] * 31 + [4] * 10
