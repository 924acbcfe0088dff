"""Making triggers, and cancelling and clearing those that no longer hold. Whoever makes them has the lock TRIGGERS."""

from collections.abc import Collection

from sqlalchemy import Connection, func, or_, select, text, update

from db import audiences, members
from db.audiences import COLUMNS, IN_HOLDOUT, IS_DUE, UNREACHED, fitting
from db.campaigns import IS_OVER, StoredCampaign, read_campaign, read_campaigns
from db.members import LISTED, STALE, listed, only, pseudonym
from db.models import Answer, Campaign, Cause, Delivery, Trigger
from db.scorings import StoredScoring, awaits_fit, require_active
from db.versions import rename_milieus, renaming

UNDELIVERED = (Delivery.PENDING, Delivery.FAILED)

_RUNNING = ~Campaign.paused & ~IS_OVER
_LAST_SETTLED = select(func.max(Answer.received_at)).where(Answer.received_at <= func.now() - Campaign.settling)
_HAS_NEWS = or_(
    Campaign.derived_at.is_(None), _LAST_SETTLED.scalar_subquery() > Campaign.derived_at - Campaign.settling
)

# A UUID made from the campaign and the member, so that a trigger made again after a restore is seen as a repeat.
_WEBHOOK_ID = """overlay(overlay(left(encode(sha256(recipient || convert_to(:name, 'UTF8')), 'hex'), 32)
    PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid"""

# A cancelled trigger of which no call has left stops counting, so that the member can still be reached.
RELEASE = """
    recipient = CASE WHEN sent > 0 THEN recipient END,
    webhook_id = CASE WHEN sent > 0 THEN webhook_id ELSE gen_random_uuid() END
"""

# The row of a stale member cannot be trusted. The chore checks their triggers once it has brought it up to date.
_OUTDATED = f"""(t.contest IS NULL OR :is_over OR (t.member NOT IN {STALE} AND NOT EXISTS (
    SELECT FROM {fitting("a.contest = t.contest AND a.answer_id = t.answer_id AND a.milieu = t.milieu")}
    WHERE f.member = t.member OFFSET 0)))"""


def any_to_derive(connection: Connection) -> bool:
    """Whether a campaign has been changed, or answers have settled since it last looked."""
    campaigns = read_campaigns(connection, _RUNNING, _HAS_NEWS)
    return any(not awaits_fit(connection, require_active(connection, each.segmentation)) for each in campaigns)


def derive(connection: Connection, changed: set[str]) -> None:
    """Give a trigger to each member who is due one, of those who have `changed` or whose answers have just settled."""
    now = connection.execute(select(func.now())).scalar_one()
    for campaign in read_campaigns(connection, _RUNNING):
        scoring = require_active(connection, campaign.segmentation)
        is_waiting = awaits_fit(connection, scoring)
        if not is_waiting:
            candidates = None
            if campaign.derived_at is not None:
                settled = (campaign.derived_at - campaign.settling, now - campaign.settling)
                candidates = changed | audiences.answered_between(connection, *settled)
            if candidates is None or candidates:
                _insert(connection, campaign, scoring, candidates)
        this = update(Campaign).where(Campaign.name == campaign.name)
        connection.execute(this.values(derived_at=None if is_waiting else now))


def _insert(
    connection: Connection, campaign: StoredCampaign, scoring: StoredScoring, candidates: Collection[str] | None
) -> None:
    condition = f"{only(connection, 'member', candidates)} AND member NOT IN {STALE} AND {UNREACHED}"
    # The sort ends the search before the first insert. Otherwise it could scan the growing table for each member.
    statement = f"""
        INSERT INTO store.triggers ({COLUMNS}, recipient, campaign, webhook_id, delivery)
        SELECT *, :name, {_WEBHOOK_ID}, CASE WHEN {IN_HOLDOUT} THEN :in_holdout ELSE :delivery END
        FROM (SELECT {COLUMNS}, {pseudonym("member")} AS recipient FROM {fitting(IS_DUE)} WHERE {condition}
              ORDER BY recipient) AS f
    """
    deliveries = {"in_holdout": Delivery.HOLDOUT, "delivery": Delivery.PENDING if campaign.webhook else Delivery.NONE}
    members.lift_cursor(connection, "store.triggers")
    connection.execute(text(statement), audiences.parameters(campaign, scoring) | listed(candidates) | deliveries)


def cancel(connection: Connection, campaign: str, condition: str = "true", **values: object) -> list[str | None]:
    """Cancel a campaign's undelivered triggers, or those that meet a condition on `t`. Returns their members."""
    statement = f"""UPDATE store.triggers t SET delivery = 'cancelled', {RELEASE}
        WHERE campaign = :name AND delivery IN :undelivered AND {condition} RETURNING member"""
    return list(connection.scalars(text(statement), values | {"name": campaign, "undelivered": UNDELIVERED}))


def cancel_outdated(
    connection: Connection, campaign: StoredCampaign, condition: str = "true", **values: object
) -> list[str | None]:
    """Cancel the undelivered triggers whose answer no longer puts their member into the audience."""
    values |= audiences.parameters(campaign, require_active(connection, campaign.segmentation))
    return cancel(connection, campaign.name, f"{condition} AND {_OUTDATED}", **values)


def follow(connection: Connection, changed: Collection[str]) -> None:
    """Remove what these members' triggers say of answers that are not theirs any more, and check the waiting calls."""
    names = listed(changed)
    clear = f"""
        UPDATE store.triggers t SET contest = NULL, answer_id = NULL, score = NULL, confidence = NULL,
            member = CASE WHEN NOT EXISTS (
                SELECT FROM store.answers a WHERE a.contest = t.contest AND a.answer_id = t.answer_id AND a.text IS NULL
            ) THEN member END
        WHERE member IN {LISTED} AND contest IS NOT NULL AND NOT EXISTS (
            SELECT FROM store.answers a
            WHERE a.contest = t.contest AND a.answer_id = t.answer_id AND a.member = t.member OFFSET 0)
    """
    waiting = f"""
        SELECT campaign, array_agg(id) FROM {LISTED} AS changed (member), LATERAL (
            SELECT id, campaign, delivery FROM store.triggers t WHERE t.member = changed.member OFFSET 0) AS t
        WHERE delivery IN :undelivered GROUP BY campaign
    """
    for name, ids in connection.execute(text(waiting), names | {"undelivered": UNDELIVERED}).all():
        cancel_outdated(connection, read_campaign(connection, name), "t.id = ANY (:ids)", ids=ids)
    connection.execute(text(clear), names)
    without_answers = "NOT EXISTS (SELECT FROM store.answers a WHERE a.member = e.member OFFSET 0)"
    connection.execute(text(f"DELETE FROM store.exclusions e WHERE member IN {LISTED} AND {without_answers}"), names)


def hand_over(connection: Connection, old: StoredScoring | None, new: StoredScoring, cause: str) -> None:
    """Bring members, reviews and campaigns from one scoring to the next, in the transaction that switches.

    A "refit" holds nobody back. Members whom a "rescoring" moves towards a campaign are excluded from it unless it
    asks for them, and those whom an "upgrade" moves always are.
    """
    segmentation = new.version.segmentation
    theirs = Campaign.segmentation == segmentation
    before = {}
    if old is not None:
        if cause != "refit":
            members.pool(connection, old, members.stale(connection), Cause.ANSWER)
            for campaign in read_campaigns(connection, theirs, ~IS_OVER):
                if cause == "upgrade" or not campaign.trigger_on_rescoring:
                    before[campaign.name] = _near(connection, campaign, old)
        names = renaming(connection, old.version, new.version)
        rename_milieus(connection, segmentation, names)
        _rename_waiting(connection, segmentation, names)

    members.pool(connection, new, None, cause)
    for campaign in read_campaigns(connection, theirs):
        if campaign.name in before:
            (qualified, leaned), (qualifying, leaning) = before[campaign.name], _near(connection, campaign, new)
            _exclude(connection, campaign, (qualifying | (leaning - leaned)) - qualified)
        cancel(connection, campaign.name, _OUTDATED, **audiences.parameters(campaign, new))
    connection.execute(update(Campaign).where(theirs).values(derived_at=None))


def _near(connection: Connection, campaign: StoredCampaign, scoring: StoredScoring) -> tuple[set[str], set[str]]:
    return audiences.qualifying(connection, campaign, scoring), audiences.leaning(connection, campaign, scoring)


def _rename_waiting(connection: Connection, segmentation: str, names: dict[str, str]) -> None:
    theirs = Trigger.campaign.in_(select(Campaign.name).where(Campaign.segmentation == segmentation))
    for old, new in names.items():
        waiting = update(Trigger).where(theirs, Trigger.delivery.in_(UNDELIVERED), Trigger.milieu == old)
        connection.execute(waiting.values(milieu=new))


def _exclude(connection: Connection, campaign: StoredCampaign, moved: set[str]) -> None:
    """Answers that are still settling, or that the old scoring never saw, were not moved, and can trigger."""
    statement = f"""
        INSERT INTO store.exclusions (member, campaign, answers_until)
        SELECT member, :name, least(now() - :settling, waiting.since - interval '1 microsecond')
        FROM {LISTED} AS moved (member) LEFT JOIN (
            SELECT member, min(received_at) AS since FROM public.waiting_answers
            WHERE segmentation = :segmentation GROUP BY member) AS waiting USING (member)
        ON CONFLICT (member, campaign) DO UPDATE SET excluded_at = now(), answers_until = excluded.answers_until
    """
    values = {"name": campaign.name, "segmentation": campaign.segmentation, "settling": campaign.settling}
    connection.execute(text(statement), values | listed(moved))
