"""Who is in a campaign's audience. Triggers, the check before a call, and previews all ask the same query."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, text

from db.campaigns import IS_OVER, StoredCampaign, count_triggers, read_campaigns
from db.members import listed, only, pooled, pseudonym
from db.models import Campaign
from db.scorings import StoredScoring, awaits_fit, require_active
from db.versions import rename_milieus, renaming
from db.views import Rows

SAMPLE_SIZE = 8

Record = Row[*tuple[Any, ...]]

_COVERED = """
    a.scoring_id = :scoring_id AND a.contest LIKE ANY (:contest_patterns)
    AND (:starts_at IS NULL OR a.submitted_at >= :starts_at) AND (:ends_at IS NULL OR a.submitted_at < :ends_at)
"""
_IS_NEW = """
    (:backfill OR a.submitted_at >= :applied_at)
    AND (e.member IS NULL OR a.received_at > e.answers_until OR a.reviewed_at >= e.excluded_at)
"""
_EXCLUSION = "LEFT JOIN store.exclusions e ON e.member = a.member AND e.campaign = :name"
_CONFIDENCE = """
    CASE WHEN :by_member THEN m.confidence WHEN a.status = 'reviewed' THEN 1
         WHEN a.status = 'assigned' THEN a.confidence END
"""

# The answers that put their members into the audience. One can trigger if it `is_new`, from `settles_at` on.
_FITTING = f"""
    SELECT a.member, a.contest, a.answer_id, a.milieu, a.score, a.scoring_id, {_CONFIDENCE} AS confidence,
           a.text, a.evidence, a.status, a.received_at, {_IS_NEW} AS is_new,
           CASE WHEN :by_member THEN m.received_at ELSE a.received_at END + :settling AS settles_at
    FROM store.scored_answers a
    JOIN {{members}} m ON m.member = a.member AND m.segmentation = :segmentation
    {_EXCLUSION}
    WHERE {_COVERED} AND a.milieu = ANY (:milieus) AND a.status IN ('assigned', 'below_threshold', 'reviewed')
      AND (:min_margin IS NULL OR a.margin >= :min_margin OR a.status = 'reviewed')
      AND (NOT :by_member OR (m.milieu = a.milieu AND m.milieu = ANY (:milieus)))
      AND coalesce({_CONFIDENCE} >= :min_confidence, true) AND NOT m.held
      AND NOT EXISTS (SELECT FROM store.consents c WHERE c.pseudonym = {pseudonym("m.member")} AND NOT c.contact)
"""
FITTING = _FITTING.format(members="store.members")

# Conditions on the rows of FITTING, which they call `f`.
IS_DUE = "f.is_new AND f.settles_at <= now()"
UNREACHED = f"""NOT EXISTS (
    SELECT FROM store.triggers t WHERE t.recipient = {pseudonym("f.member")} AND t.campaign = :name)"""
IN_HOLDOUT = """(:holdout > 0 AND ('x' || left(encode(sha256(convert_to(:name || ':' || f.member, 'UTF8')), 'hex'), 8))
    ::bit(32)::bigint < :holdout * 2 ^ 32)"""

COLUMNS = "member, contest, answer_id, milieu, score, scoring_id, confidence"

# Not in the audience yet, but a falling threshold or a refit could put them there.
_LEANING = f"""
    SELECT DISTINCT a.member FROM store.scored_answers a {_EXCLUSION}
    WHERE {_COVERED} AND {_IS_NEW} AND a.member IS NOT NULL AND a.best_milieu = ANY (:milieus)
      AND a.received_at + :settling <= now()
"""


@dataclass(frozen=True, kw_only=True)
class Preview:
    audience: int  # The members who fit, however old or new their answers are.
    triggered: int
    due_now: int
    holdout: int
    expected_wrong: float | None  # None where the method has no confidence.
    sample: list[Record]  # member, contest, answer_id, text, milieu, confidence, evidence


def parameters(campaign: StoredCampaign, scoring: StoredScoring) -> dict[str, object]:
    return asdict(campaign) | {"scoring_id": scoring.id}


def one_each(columns: str, condition: str) -> str:
    """A query for the latest fitting answer of each member, of those that meet the condition."""
    return f"""SELECT DISTINCT ON (member) {columns} FROM ({FITTING}) AS f WHERE {condition}
        ORDER BY member, received_at DESC, score DESC, contest, answer_id"""


def audience(connection: Connection, campaign: StoredCampaign) -> Rows:
    """Stream the members who fit, however old or new their answers are."""
    query = one_each(f"{COLUMNS}, {IN_HOLDOUT} AS holdout", only(connection, "member", None))
    values = parameters(campaign, require_active(connection, campaign.segmentation))
    return connection.execute(text(query), values, execution_options={"yield_per": 5000})


def preview(connection: Connection, campaign: StoredCampaign) -> Preview:
    scoring = require_active(connection, campaign.segmentation)
    values = parameters(campaign, scoring)
    counts = f"""
        WITH audience AS (
            SELECT member, bool_or({IS_DUE}) AS is_due, max(confidence) AS confidence, {IN_HOLDOUT} AS in_holdout
            FROM ({FITTING}) AS f WHERE {only(connection, "member", None)} GROUP BY member)
        SELECT count(*), count(*) FILTER (WHERE in_holdout), sum(1 - confidence::float8),
               (SELECT count(*) FROM audience f WHERE is_due AND NOT in_holdout AND {UNREACHED}),
               ARRAY(SELECT member FROM audience ORDER BY hashtext(member) LIMIT {SAMPLE_SIZE})
        FROM audience
    """
    size, holdout, wrong, due, members = connection.execute(text(counts), values).one()
    columns = "member, contest, answer_id, text, milieu, confidence, evidence"
    sample = connection.execute(text(one_each(columns, only(connection, "member", members))), values | listed(members))
    return Preview(
        audience=size,
        triggered=count_triggers(connection, campaign.segmentation).get(campaign.name, 0),
        due_now=0 if campaign.is_over or awaits_fit(connection, scoring) else due,
        holdout=holdout,
        expected_wrong=wrong,
        sample=list(sample),
    )


def answered_between(connection: Connection, after: datetime, until: datetime | None) -> set[str]:
    query = """SELECT DISTINCT member FROM store.answers
        WHERE received_at > :after AND (:until IS NULL OR received_at <= :until) AND member IS NOT NULL"""
    return set(connection.scalars(text(query), {"after": after, "until": until}))


def upcoming(connection: Connection, segmentation: str, contest: str | None, limit: int) -> list[Record]:
    """Campaign, contest and id of the unreviewed answers that will trigger once settled or resumed, soonest first."""
    scoring = require_active(connection, segmentation)
    rows: list[Record] = []
    for campaign in read_campaigns(connection, Campaign.segmentation == segmentation, ~IS_OVER):
        members: Collection[str] | None = None
        if campaign.derived_at is not None:
            members = answered_between(connection, campaign.derived_at - campaign.settling, None)
        condition = f"{only(connection, 'member', members)} AND f.is_new AND {UNREACHED} AND NOT {IN_HOLDOUT}"
        query = f"""
            SELECT :name AS campaign, contest, answer_id, settles_at
            FROM ({one_each("contest, answer_id, status, settles_at", condition)}) AS next
            WHERE status <> 'reviewed' AND (:contest IS NULL OR contest = :contest)
            ORDER BY settles_at, contest, answer_id LIMIT :limit
        """
        values = parameters(campaign, scoring) | listed(members) | {"contest": contest, "limit": limit}
        rows += connection.execute(text(query), values)
    return sorted(rows, key=lambda row: row.settles_at)[:limit]


def qualifying(
    connection: Connection, campaign: StoredCampaign, scoring: StoredScoring, is_pooled: bool = True
) -> set[str]:
    """The members who are due a trigger. Unless the table of members `is_pooled` by this scoring, they are here."""
    query, values = pooled(scoring)
    fitting = FITTING if is_pooled else _FITTING.replace("{members}", f"({query})")
    due = f"SELECT DISTINCT member FROM ({fitting}) AS f WHERE {only(connection, 'member', None)}"
    return set(connection.scalars(text(f"{due} AND {IS_DUE} AND {UNREACHED}"), values | parameters(campaign, scoring)))


def leaning(connection: Connection, campaign: StoredCampaign, scoring: StoredScoring) -> set[str]:
    return set(connection.scalars(text(_LEANING), parameters(campaign, scoring)))


def count_newcomers(connection: Connection, old: StoredScoring, new: StoredScoring) -> list[tuple[StoredCampaign, int]]:
    """For each campaign, how many members would newly qualify after a switch. Roll the transaction back afterwards."""
    segmentation = old.version.segmentation
    running = (Campaign.segmentation == segmentation) & ~IS_OVER
    before = {campaign.name: qualifying(connection, campaign, old) for campaign in read_campaigns(connection, running)}
    rename_milieus(connection, segmentation, renaming(connection, old.version, new.version))
    return [
        (campaign, len(qualifying(connection, campaign, new, is_pooled=False) - before.get(campaign.name, set())))
        for campaign in read_campaigns(connection, running)
    ]
