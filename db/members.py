"""Members: each one's milieu, pooled from their answers; the feed of its changes; and their consent.

Whatever changes an answer marks its member as stale, and a chore then works on those members alone.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import TypedDict

from pydantic_core import to_json
from sqlalchemy import Connection, delete, select, text

from db import locks
from db.answers import AnswerKey, stored_answers
from db.connection import recordset
from db.models import Cause, StaleMembers
from db.scorings import StoredScoring, active_scorings

# The array is there for the planner: it takes it to be short, and so always looks members up in a hash table.
STALE = "(SELECT unnest(ARRAY(SELECT jsonb_array_elements_text(members) FROM store.stale_members)))"
LISTED = "(SELECT json_array_elements_text(:members))"

_IDS_A_SECOND = 100_000  # Ids then have 15 digits, which JavaScript and Excel keep exactly.
_BYTES_A_LOOK_UP = 5000  # Looking one member up takes about as long as scanning so much of the answers.
_FEW = 5000

# An answer that fits says that its best milieu is right with the chance c, and each other one with (1 - c) / (k - 1).
# A member's confidence is the softmax of these log-odds, added up. One member's answers are neither independent nor
# all of one milieu, so the sum is divided by the fourth root of their number.
_LOG_ODDS = "ln(least(greatest(confidence, 0.001), 0.999) * {others} / (1 - least(confidence, 0.999)))"

_POOLED = """
    SELECT member, CAST(:segmentation AS text) AS segmentation, coalesce(chosen.milieu, :fallback) AS milieu,
           CAST(CASE WHEN reviews IS NOT NULL THEN chosen.reviewed::float8 / cardinality(reviews)
                     ELSE chosen.confidence END AS real) AS confidence,
           cardinality(milieus) AS answers,
           cardinality(array_positions(milieus, coalesce(chosen.milieu, :fallback)))::float8
               / cardinality(milieus) AS agreement,
           held, received_at, verdicts
    FROM (
        SELECT member, array_agg(milieu) AS milieus, bool_or(status = 'held') AS held, max(received_at) AS received_at,
               array_agg(milieu) FILTER (WHERE status = 'reviewed' AND milieu <> :fallback) AS reviews,
               array_agg(CAST((submitted_at, received_at, reviewed_at, score, margin, confidence,
                               contest, answer_id, milieu, best_milieu, status) AS store.verdict)
                         ORDER BY received_at DESC, contest, answer_id) AS verdicts,
               ARRAY[{sums}] AS sums, ARRAY[{log_odds}] AS log_odds
        FROM (
            SELECT member, submitted_at, received_at, reviewed_at, score, margin, confidence,
                   contest, answer_id, milieu, best_milieu, status, best,
                   CASE WHEN status IN ('assigned', 'reviewed') AND milieu <> :fallback THEN scores END AS scores,
                   CASE WHEN status = 'assigned' AND confidence IS NOT NULL THEN {answer_log_odds} END AS log_odds
            FROM store.scored_answers WHERE scoring_id = :scoring_id AND member IS NOT NULL AND {only}
            OFFSET 0) AS answers
        GROUP BY member) AS totals
    LEFT JOIN LATERAL (
        SELECT milieu, cardinality(array_positions(reviews, milieu)) AS reviewed,
               odds / sum(odds) OVER () AS confidence
        FROM unnest(CAST(:all_milieus AS text[]), sums, log_odds)
            WITH ORDINALITY AS each (milieu, total, log_odds, place),
            exp(CASE WHEN abs(log_odds) > 40 THEN 40 * sign(log_odds) ELSE log_odds END) AS odds
        WHERE total IS NOT NULL OR reviews IS NOT NULL
        ORDER BY reviewed DESC, total DESC, place LIMIT 1) AS chosen ON true
"""

_STORE = """
    WITH new AS ({pooled}),
    stored AS (
        INSERT INTO store.members AS old
            (member, segmentation, milieu, confidence, answers, agreement, held, received_at, verdicts)
        SELECT * FROM new
        ON CONFLICT (member, segmentation) DO UPDATE SET
            milieu = excluded.milieu, confidence = excluded.confidence, answers = excluded.answers,
            agreement = excluded.agreement, held = excluded.held, received_at = excluded.received_at,
            verdicts = excluded.verdicts
        WHERE old IS DISTINCT FROM excluded),
    moved AS (
        SELECT member, new.milieu, old.milieu AS previous_milieu, new.confidence
        FROM (SELECT member, milieu, confidence FROM new) AS new
        FULL JOIN (SELECT member, milieu FROM store.members WHERE segmentation = :segmentation AND {only}) AS old
        USING (member) WHERE new.milieu IS DISTINCT FROM old.milieu),
    removed AS (
        DELETE FROM store.members
        WHERE segmentation = :segmentation AND member = ANY (ARRAY(SELECT member FROM moved WHERE milieu IS NULL)))
    INSERT INTO store.member_changes (member, milieu, previous_milieu, confidence, segmentation, cause)
    SELECT *, :segmentation, :cause FROM moved
"""


class NewConsent(TypedDict):
    member: str
    contact: bool
    position: int


def pseudonym(member: str) -> str:
    """SQL for the keyed hash of a member's id, given as a column or a parameter."""
    return f"sha256((SELECT erasure_key FROM store.state) || convert_to({member}, 'UTF8'))"


def listed(members: Iterable[str] | None) -> dict[str, str]:
    """The parameter of `LISTED`. Sorted members are found faster in an index."""
    return {"members": to_json(sorted(members or ())).decode()}


def only(connection: Connection, column: str, members: Collection[str] | None) -> str:
    """A condition that keeps at least these members: all of them, where a scan is faster than the look-ups."""
    if members is not None and len(members) > _FEW:
        size = connection.execute(text("SELECT pg_relation_size('store.answers')")).scalar_one()
        members = None if len(members) * _BYTES_A_LOOK_UP > size else members
    if members is None:
        connection.execute(text("SET LOCAL work_mem = '64MB'"))  # With the default, a scan's joins spill to disk.
        return "true"
    return f"{column} = ANY (ARRAY{LISTED})"  # Unlike a join, this always leads the planner to the index.


def lift_cursor(connection: Connection, table: str) -> None:
    """Keep a table's next id ahead of the clock, so that a restore cannot put new rows behind a reader's cursor."""
    statement = """SELECT setval(ids, greatest(nextval(ids), (extract(epoch FROM clock_timestamp()) * :rate)::bigint))
        FROM pg_get_serial_sequence(:table, 'id') AS ids"""
    connection.execute(text(statement), {"table": table, "rate": _IDS_A_SECOND})


def mark_stale(connection: Connection, members: Iterable[str | None], cause: Cause = Cause.ANSWER) -> None:
    if names := [member for member in set(members) if member is not None]:
        statement = text("INSERT INTO store.stale_members (cause, members) VALUES (:cause, :members)")
        connection.execute(statement, {"cause": cause, "members": to_json(names).decode()})


def any_stale(connection: Connection) -> bool:
    return connection.execute(select(StaleMembers.id).limit(1)).first() is not None


def stale(connection: Connection) -> list[str]:
    return list(connection.scalars(text(f"SELECT DISTINCT * FROM {STALE} AS stale")))


def members_of(connection: Connection, keys: Collection[AnswerKey]) -> set[str]:
    return {answer.member for answer in stored_answers(connection, keys).values() if answer.member is not None}


def pooled(scoring: StoredScoring, condition: str = "true") -> tuple[str, dict[str, object]]:
    """A query for the members' rows as a scoring gives them, and its parameters."""
    version = scoring.version
    numbers = range(len(version.milieus))
    query = _POOLED.format(
        sums=", ".join(f"sum(scores[{number + 1}]::float8)" for number in numbers),
        log_odds=", ".join(
            f"sum(log_odds * (best = {number})::int) / count(log_odds) ^ 0.25::float8" for number in numbers
        ),
        answer_log_odds=_LOG_ODDS.format(others=max(1, len(numbers) - 1)),
        only=condition,
    )
    names = {"segmentation": version.segmentation, "fallback": version.fallback, "all_milieus": version.milieus}
    return query, names | {"scoring_id": scoring.id}


def pool(connection: Connection, scoring: StoredScoring, members: Collection[str] | None, cause: str) -> None:
    """Work out these members' rows again, or everyone's, and record who moved. Needs the lock TRIGGERS."""
    condition = only(connection, "member", members)
    query, parameters = pooled(scoring, condition)
    lift_cursor(connection, "store.member_changes")
    statement = text(_STORE.format(pooled=query, only=condition))
    connection.execute(statement, parameters | listed(members) | {"cause": cause})


def pool_everywhere(connection: Connection, members: Collection[str], cause: Cause) -> None:
    for scoring in active_scorings(connection).values() if members else ():
        pool(connection, scoring, members, cause)


def pool_stale(connection: Connection) -> set[str]:
    """Bring the stale members up to date, and return them. Marks that commit meanwhile stay for the next time."""
    marked: dict[Cause, set[str]] = {cause: set() for cause in Cause}
    for cause, members in connection.execute(delete(StaleMembers).returning(StaleMembers.cause, StaleMembers.members)):
        marked[Cause(cause)].update(members)
    done: set[str] = set()
    for cause, names in marked.items():
        pool_everywhere(connection, names - done, cause)
        done |= names
    return done


def reviews_changed(connection: Connection, keys: Collection[AnswerKey]) -> None:
    """Show stored or deleted reviews in their members' milieus at once. Campaigns follow within seconds."""
    locks.take(connection, locks.Lock.TRIGGERS)
    members = members_of(connection, keys)
    pool_everywhere(connection, members, Cause.REVIEW)
    mark_stale(connection, members, Cause.REVIEW)


def store_consents(connection: Connection, consents: Sequence[NewConsent]) -> None:
    """For each member, the message that was queued last counts."""
    statement = f"""
        INSERT INTO store.consents AS old (pseudonym, contact, position)
        SELECT DISTINCT ON (member) {pseudonym("member")}, contact, position
        FROM json_to_recordset(:rows) AS incoming (member text, contact boolean, position numeric)
        ORDER BY member, position DESC
        ON CONFLICT (pseudonym) DO UPDATE SET contact = excluded.contact, position = excluded.position
        WHERE excluded.position > old.position
    """
    connection.execute(text(statement), {"rows": recordset(consents)})
    mark_stale(connection, (consent["member"] for consent in consents))
