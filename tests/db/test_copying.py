from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from math import nan

import pytest
from sqlalchemy import text

from db.answers import store_answers
from db.assignments import NewAssignments, create_partition, store_assignments
from db.copying import copy_columns
from db.errors import OvertakenError
from tests.platform import eventually

COLUMNS = {
    "boolean": [True, False, None, True],
    "smallint": [0, None, -3, 32767],
    "int": [1, 1, None, -(2**31)],
    "bigint": [2**62, 0, None, 7],
    "timestamptz": [datetime(1970, 1, 2, tzinfo=UTC), None, *[datetime(2027, 1, 4, 9, 15, 2, 999_999, UTC)] * 2],
    "numeric": [0, 10_000, 1_799_000_000_000 * 10**20, 1_799_000_000_001 * 10**20 + 2**64 - 1],
    "real": [0.5, nan, -2.25, 0.0],
    "text": ["", None, "Wüste 🏂\t\\N\n", "\\."],
    "json": [None, [[10**33, "ü", None]], [], {"a": 1}],
    "real[]": [None, [0.5, -1.0], None, [0.0, 2.0]],
    "text[]": [[], ["Wüste"], ["a,b", "NULL", '"'], []],
}


@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(0)])
def test_every_type_arrives_as_it_was(idle, rows):
    types = {f"column_{number}": name for number, name in enumerate(COLUMNS)}
    with idle.service.database.transaction() as connection:
        connection.execute(text(f"CREATE TABLE copied ({', '.join(map(' '.join, types.items()))})"))
        copy_columns(connection, "copied", types, [column[rows] for column in COLUMNS.values()])
    expected = (COLUMNS | {"real": [0.5, None, -2.25, 0.0]}).values()
    assert idle.sql("SELECT * FROM copied") == list(zip(*expected, strict=True))[rows]


def test_of_two_batches_that_add_one_answer_the_second_reads_again(idle):
    def store(connection, words, position):
        message = {"contest": "c", "answer_id": "1", "member": "m", "text": words, "position": position}
        return store_answers(connection, [message | {"submitted_at": None, "message_at": None}], position)

    def second():
        with idle.service.database.transaction() as connection:
            return store(connection, "später", 2)

    with ThreadPoolExecutor() as threads:
        with idle.service.database.transaction() as connection:
            store(connection, "zuerst", 1)
            waiting = threads.submit(second)
            eventually(lambda: idle.sql("SELECT FROM pg_locks WHERE NOT granted"))
        assert isinstance(waiting.exception(), OvertakenError)
    assert second().revisions == {("c", "1"): 2}
    assert idle.sql("SELECT text FROM store.answers") == [("später",)]


def test_a_job_replaces_the_scores_of_an_earlier_text_but_not_of_a_later_one(idle):
    def scored(revisions, score):
        rows = [
            ("c", name, number, 0, score, nan, 0, [score], [], nan, False, False) for name, number in revisions.items()
        ]
        return NewAssignments(*zip(*rows, strict=True))

    with idle.service.database.transaction() as connection:
        create_partition(connection, 1)
        store_assignments(connection, 1, scored({"a": 1, "b": 3}, 0.25))
        store_assignments(connection, 1, scored({"a": 2, "b": 2, "c": 1}, 0.5))
    stored = idle.sql("SELECT answer_id, revision, score, spectral_norm FROM store.assignments ORDER BY 1")
    assert stored == [("a", 2, 0.5, None), ("b", 3, 0.25, None), ("c", 1, 0.5, None)]
