from tests.commands import milieu

WRITES = [
    "DELETE FROM notes",
    "DELETE FROM notes RETURNING 1",
    "BEGIN; SELECT 1; COMMIT; DELETE FROM notes; COMMIT",
    "SELECT ';'; END; DELETE FROM notes; END",
    "SET TRANSACTION READ WRITE; DELETE FROM notes; COMMIT",
    "WITH gone AS (DELETE FROM notes RETURNING 1) SELECT * FROM gone",
    "EXPLAIN ANALYZE DELETE FROM notes",
    "DO $$ BEGIN COMMIT; DELETE FROM notes; END $$",
    "DROP TABLE notes",
]


def test_sql_never_writes_without_the_option(idle):
    milieu("sql", "--write", "CREATE TABLE notes (note text); INSERT INTO notes VALUES ('kept')")
    for statement in WRITES:
        assert "--write" in milieu("sql", statement, status=2).err, statement
    assert idle.column("SELECT note FROM notes") == ["kept"]


def test_sql_runs_any_single_query(idle):
    def rows(query):
        return milieu("sql", "--format", "jsonl", "-", stdin=query).rows

    assert rows("-- a; comment\nSELECT 'a;b %s :c $$' AS \"x;\";\n") == [{"x;": "a;b %s :c $$"}]
    assert rows("SHOW transaction_read_only") == [{"transaction_read_only": "on"}]
    assert rows("EXPLAIN SELECT 1")[0]["QUERY PLAN"].startswith("Result")
    assert [row["n"] for row in rows("SELECT generate_series(1, 12000) AS n")] == list(range(1, 12001))
    assert 'relation "absent" does not exist' in milieu("sql", "TABLE absent", status=2).err
