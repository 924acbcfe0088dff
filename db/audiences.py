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

# Conditions on an answer `a` of the member `m`, who may have the exclusion `e`.
_COVERED = """a.contest LIKE ANY (:contest_patterns)
    AND (:starts_at IS NULL OR a.submitted_at >= :starts_at) AND (:ends_at IS NULL OR a.submitted_at < :ends_at)"""
_SINCE_APPLIED = "(:backfill OR a.submitted_at >= :applied_at)"
_IS_NEW = f"""{_SINCE_APPLIED}
    AND (e.member IS NULL OR a.received_at > e.answers_until OR a.reviewed_at >= e.excluded_at)"""
_SETTLING_SINCE = "CASE WHEN :by_member THEN m.received_at ELSE a.received_at END"
IS_DUE = f"{_IS_NEW} AND {_SETTLING_SINCE} <= (SELECT now() - :settling)"
_CONFIDENCE = """CASE WHEN :by_member THEN m.confidence WHEN a.status = 'reviewed' THEN 1
    WHEN a.status = 'assigned' THEN a.confidence END"""
# Unlike `FROM unnest(...)`, this unpacks no more of the array than is read.
_VERDICTS = "(SELECT (verdict).* FROM (SELECT unnest(m.verdicts) AS verdict) AS each) AS a"
_EXCLUSION = "LEFT JOIN store.exclusions e ON e.member = m.member AND e.campaign = :name"

# Conditions on a row `f` of `fitting`.
UNREACHED = f"""NOT EXISTS (
    SELECT FROM store.triggers t WHERE t.recipient = {pseudonym("f.member")} AND t.campaign = :name)"""
IN_HOLDOUT = """(:holdout > 0 AND ('x' || left(encode(sha256(convert_to(:name || ':' || f.member, 'UTF8')), 'hex'), 8))
    ::bit(32)::bigint < :holdout * 2 ^ 32)"""

COLUMNS = "member, contest, answer_id, milieu, score, scoring_id, confidence"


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


def fitting(condition: str = "true", members: str = "store.members") -> str:
    """A subquery `f`: the members of the audience, each with their latest answer that fits and meets the condition."""
    return f"""(
        SELECT m.member, a.*, CAST(:scoring_id AS bigint) AS scoring_id
        FROM {members} m {_EXCLUSION} CROSS JOIN LATERAL (
            SELECT a.contest, a.answer_id, a.milieu, a.score, a.status, {_CONFIDENCE} AS confidence,
                   {_SETTLING_SINCE} AS settling_since
            FROM {_VERDICTS}
            WHERE a.milieu = ANY (:milieus) AND a.status IN ('assigned', 'below_threshold', 'reviewed')
              AND (NOT :by_member OR a.milieu = m.milieu) AND coalesce({_CONFIDENCE} >= :min_confidence, true)
              AND (:min_margin IS NULL OR a.margin >= :min_margin OR a.status = 'reviewed')
              AND {_COVERED} AND {condition}
            LIMIT 1) AS a
        WHERE m.segmentation = :segmentation AND NOT m.held AND (NOT :by_member OR m.milieu = ANY (:milieus))
          AND NOT EXISTS (SELECT FROM store.consents c WHERE c.pseudonym = {pseudonym("m.member")} AND NOT c.contact)
    ) AS f"""


def audience(connection: Connection, campaign: StoredCampaign) -> Rows:
    """Stream the members who fit, however old or new their answers are."""
    query = f"SELECT {COLUMNS}, {IN_HOLDOUT} AS holdout FROM {fitting()} ORDER BY member"
    values = parameters(campaign, require_active(connection, campaign.segmentation))
    return connection.execute(text(query), values, execution_options={"yield_per": 5000})


def preview(connection: Connection, campaign: StoredCampaign) -> Preview:
    scoring = require_active(connection, campaign.segmentation)
    values = parameters(campaign, scoring)
    counts = f"""
        WITH audience AS (SELECT member, confidence, {IN_HOLDOUT} AS in_holdout FROM {fitting()})
        SELECT count(*), count(*) FILTER (WHERE in_holdout), sum(1 - confidence::float8),
               ARRAY(SELECT member FROM audience ORDER BY hashtext(member) LIMIT {SAMPLE_SIZE})
        FROM audience
    """
    size, holdout, wrong, members = connection.execute(text(counts), values).one()
    due = f"""SELECT count(*) FROM {fitting(IS_DUE)}
        WHERE {only(connection, "member", None)} AND NOT {IN_HOLDOUT} AND {UNREACHED}"""
    is_waiting = campaign.is_over or awaits_fit(connection, scoring)
    sample = f"""
        SELECT member, contest, answer_id, text, milieu, confidence, evidence FROM {fitting()}, LATERAL (
            SELECT text, evidence FROM store.scored_answers a
            WHERE a.scoring_id = :scoring_id AND a.contest = f.contest AND a.answer_id = f.answer_id OFFSET 0) AS a
        WHERE {only(connection, "member", members)} ORDER BY member
    """
    return Preview(
        audience=size,
        triggered=count_triggers(connection, campaign.segmentation).get(campaign.name, 0),
        due_now=0 if is_waiting else connection.execute(text(due), values).scalar_one(),
        holdout=holdout,
        expected_wrong=wrong,
        sample=list(connection.execute(text(sample), values | listed(members))),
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
        query = f"""
            SELECT :name AS campaign, contest, answer_id, settling_since + :settling AS settles_at
            FROM {fitting(_IS_NEW)}
            WHERE {only(connection, "member", members)} AND {UNREACHED} AND NOT {IN_HOLDOUT}
              AND status <> 'reviewed' AND (:contest IS NULL OR contest = :contest)
            ORDER BY settling_since, contest, answer_id LIMIT :limit
        """
        values = parameters(campaign, scoring) | listed(members) | {"contest": contest, "limit": limit}
        rows += connection.execute(text(query), values)
    return sorted(rows, key=lambda row: row.settles_at)[:limit]


def qualifying(connection: Connection, campaign: StoredCampaign, scoring: StoredScoring) -> set[str]:
    """The members who are due a trigger. The table of members must be as this scoring gives it."""
    return _qualifying(connection, "store.members", parameters(campaign, scoring))


def _qualifying(connection: Connection, members: str, values: dict[str, object]) -> set[str]:
    query = f"SELECT member FROM {fitting(IS_DUE, members)} WHERE {only(connection, 'member', None)} AND {UNREACHED}"
    return set(connection.scalars(text(query), values))


def leaning(connection: Connection, campaign: StoredCampaign, scoring: StoredScoring) -> set[str]:
    """The members whose settled answers a falling threshold or a refit could bring into the audience."""
    query = f"""
        SELECT m.member FROM store.members m {_EXCLUSION} WHERE m.segmentation = :segmentation AND EXISTS (
            SELECT FROM {_VERDICTS} WHERE a.best_milieu = ANY (:milieus) AND {_COVERED} AND {_IS_NEW}
            AND a.received_at <= now() - :settling)
    """
    return set(connection.scalars(text(query), parameters(campaign, scoring)))


def count_newcomers(connection: Connection, old: StoredScoring, new: StoredScoring) -> list[tuple[StoredCampaign, int]]:
    """For each campaign, how many members would newly qualify after a switch. Roll the transaction back afterwards."""
    segmentation = old.version.segmentation
    running = (Campaign.segmentation == segmentation) & ~IS_OVER
    before = {campaign.name: qualifying(connection, campaign, old) for campaign in read_campaigns(connection, running)}
    rename_milieus(connection, segmentation, renaming(connection, old.version, new.version))
    # Pooling is slow, so it is done only for the members who have an answer that the campaign could act on.
    answered = f"""SELECT DISTINCT member FROM store.answers a
        WHERE member IS NOT NULL AND {_COVERED} AND {_SINCE_APPLIED}"""
    counts = []
    for campaign in read_campaigns(connection, running):
        own = parameters(campaign, new)
        candidates = set(connection.scalars(text(answered), own)) - before.get(campaign.name, set())
        members, values = pooled(new, only(connection, "member", candidates))
        after = _qualifying(connection, f"({members})", values | own | listed(candidates))
        counts.append((campaign, len(after & candidates)))
    return counts
