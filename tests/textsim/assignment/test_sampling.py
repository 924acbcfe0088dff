from collections import Counter

from textsim.assignment.sampling import sample_of


def rows_of(sample):
    return list(zip(sample.contests, sample.texts, sample.members.tolist(), strict=True))


def test_the_sample_is_bounded_distinct_and_the_same_in_any_order():
    rows = [(contest, f"answer {number}", f"m{member}") for number in range(500) for contest in "ab" for member in "12"]
    sample = rows_of(sample_of(iter(rows * 2), 101))
    assert 90 <= len(set(sample)) == len(sample) <= 101
    assert sample == rows_of(sample_of(reversed(rows), 101))


def test_a_large_contest_does_not_crowd_out_a_small_one():
    rows = [("large", str(number)) for number in range(5_000)] + [("small", str(number)) for number in range(30)]
    assert Counter(sample_of(rows, 100).contests)["small"] == 30
