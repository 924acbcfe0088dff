"""Each contest's threshold for the fallback milieu, from the stored scores."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select, text

from db.assignments import partition
from db.connection import recordset
from db.models import ALL_CONTESTS, Contest, stale_contests

_UPSERT = """
    INSERT INTO store.thresholds AS old (scoring_id, contest, value)
    SELECT :scoring_id, name, (
        SELECT percentile_cont(:quantile) WITHIN GROUP (ORDER BY score)
        FROM {partition} WHERE {answers} HAVING count(score) >= :min_answers)
    FROM unnest(CAST(:contests AS text[])) AS name
    ON CONFLICT (scoring_id, contest) DO UPDATE SET value = excluded.value
    WHERE old.value IS DISTINCT FROM excluded.value
"""


def mark_stale(connection: Connection, contests: Collection[str] | None = None) -> None:
    """Have the thresholds of these contests, or of all, worked out again."""
    names = select(Contest.name) if contests is None else select(Contest.name).where(Contest.name.in_(contests))
    connection.execute(insert(stale_contests).from_select(["contest"], names))


def any_stale(connection: Connection) -> bool:
    return connection.execute(stale_contests.select().limit(1)).first() is not None


def take_stale(connection: Connection) -> list[str]:
    taken = delete(stale_contests).returning(stale_contests.c.contest).cte()
    return list(connection.scalars(select(Contest.name).where(Contest.name.in_(select(taken.c.contest)))))


def compute_thresholds(
    connection: Connection, scoring_id: int, quantile: float, min_answers: int, contests: list[str]
) -> None:
    """Compute the thresholds of these contests, and the one over all contests that small ones borrow."""
    parameters = {"scoring_id": scoring_id, "quantile": quantile, "min_answers": min_answers}
    for answers, names in (("contest = name", contests), ("true", [ALL_CONTESTS])):
        statement = _UPSERT.format(partition=partition(scoring_id), answers=answers)
        connection.execute(text(statement), parameters | {"contests": names})


def read_thresholds(connection: Connection, scoring_id: int) -> dict[str, float | None]:
    """Each contest's own threshold, or the one that it borrows."""
    query = """
        SELECT c.name, coalesce(own.value, pooled.value) FROM store.contests c
        LEFT JOIN store.thresholds own ON own.scoring_id = :scoring_id AND own.contest = c.name
        LEFT JOIN store.thresholds pooled ON pooled.scoring_id = :scoring_id AND pooled.contest = ''
    """
    return dict(connection.execute(text(query), {"scoring_id": scoring_id}).all())


def members_passed(
    connection: Connection, scoring_id: int, before: Mapping[str, float | None], after: Mapping[str, float | None]
) -> list[str | None]:
    """The members with a score that a moving threshold has passed."""
    moves = [{"contest": name, "old": before.get(name), "new": new} for name, new in after.items()]
    query = f"""
        SELECT DISTINCT a.member FROM json_to_recordset(:moves) AS moves (contest text, old real, new real)
        JOIN {partition(scoring_id)} x ON x.contest = moves.contest
        JOIN store.answers a ON a.contest = x.contest AND a.answer_id = x.answer_id
        WHERE old IS NULL OR new IS NULL OR (x.score < old) <> (x.score < new)
    """
    moved = recordset([move for move in moves if move["old"] != move["new"]])
    return list(connection.scalars(text(query), {"moves": moved}))
