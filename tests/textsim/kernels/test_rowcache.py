import numpy as np

from textsim.kernels.rowcache import RowCache

WIDTH = 2**15  # Eight rows fill a megabyte.


def fetch(cache, space, keys):
    """The first number of each key's row, and the keys that had to be computed."""
    computed = []

    def compute(missing):
        computed.extend(missing.tolist())
        return np.repeat(missing[:, None], WIDTH, axis=1)

    table, places = cache.get(space, np.array(keys, np.int64), compute)
    assert table[places, 0].tolist() == keys
    return table, computed


def test_a_row_is_computed_once_for_each_space():
    cache = RowCache(WIDTH, np.float32, megabytes=1)
    assert [fetch(cache, "a", keys)[1] for keys in ([], [5, 0, 5], [0, 900])] == [[], [0, 5], [900]]
    assert fetch(cache, "b", [0])[1] == [0]


def test_it_stays_bounded_and_leaves_earlier_tables_intact():
    cache = RowCache(WIDTH, np.float32, megabytes=1)
    first, _ = fetch(cache, "a", [1, 2, 3])
    assert max(len(fetch(cache, "a", [1, key, key + 1])[0]) for key in range(10, 100, 2)) == 9
    assert first[1:4, 0].tolist() == [1, 2, 3]
    assert len(fetch(cache, "a", list(range(20)))[1]) == 20
