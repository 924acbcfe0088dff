from tests.platform import varied_texts


def rows_touched(platform, query):
    def total(node):
        is_large = node.get("Relation Name", "").startswith(("answers", "assignments"))
        seen = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
        return seen * is_large + sum(map(total, node.get("Plans", ())))

    return total(platform.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"])


def test_look_ups_read_only_their_own_rows_even_in_a_contest_newer_than_the_statistics(platform):
    platform.apply()
    texts = varied_texts(100)
    platform.publish(*(platform.answer(i, texts[i % 100], f"old-{i % 20}") for i in range(40_000)))
    platform.sql("ANALYZE")
    platform.publish(*(platform.answer(f"new-{i}", texts[i % 100], "new") for i in range(1000)))

    assert rows_touched(platform, "SELECT * FROM contest_shares WHERE contest = 'new'") == 2 * 1000
    assert rows_touched(platform, "SELECT * FROM current_assignments WHERE member = 'm7'") == 2
    some = "SELECT * FROM current_assignments WHERE contest = 'new' AND answer_id IN ('new-1', 'new-2')"
    assert rows_touched(platform, some) == 2 * 2

    platform.sql("ANALYZE")
    expected = platform.value("EXPLAIN (FORMAT JSON) SELECT * FROM current_assignments")[0]["Plan"]["Plan Rows"]
    assert 10_000 < expected < 100_000  # Or it plans a scan of all answers as for a few.
