"""Each contest's threshold for the fallback milieu, from the stored scores."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, func, insert, select, text, update

from db.assignments import partition
from db.models import ALL_CONTESTS, Contest, State, stale_contests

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
    """Have the thresholds of these contests, or of all, refreshed and the campaigns looked at again."""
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


def mark_refreshed(connection: Connection) -> None:
    connection.execute(update(State).values(refreshed_at=func.clock_timestamp()))
