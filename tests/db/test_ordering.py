from db.ordering import MAX_HISTORY, POSITIONS_PER_MILLISECOND, Entry, accepted, shortened


def at(second, digest, date=None):
    return Entry(second * 1000 * POSITIONS_PER_MILLISECOND, digest, date)


def test_an_edit_by_a_slow_clock_beats_an_undated_original_but_an_old_export_does_not():
    original = at(10_000, "a")
    assert accepted([original, at(10_010, "b", date=9_920)])[-1].digest == "b"
    assert accepted([original, at(10_010, "b", date=5_000)])[-1].digest == "a"


def test_a_history_stays_short_and_no_number_of_repeats_undoes_a_withdrawal():
    history = [at(1, "a"), at(2, "b"), at(3, None)]
    for second in range(4, 5 * MAX_HISTORY):
        history = shortened([*history, at(second, ["a", "b", None, None][second % 4])])
        assert len(history) <= MAX_HISTORY
        assert accepted(history)[-1].digest is None
