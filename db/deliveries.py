"""The state of each trigger's webhook."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select, text, update

from db import members, triggers
from db.campaigns import StoredCampaign
from db.models import Campaign, Delivery, Trigger, Turn
from db.scorings import awaits_fit, require_active
from db.turns import end_turn

CHORE_PREFIX = "webhook:"
_DUE = (Trigger.delivery == Delivery.PENDING) & (Trigger.next_attempt_at <= func.now())
_SENDING = ~Campaign.paused & Campaign.webhook.is_not(None) & Campaign.webhook.is_distinct_from(Campaign.gone_webhook)
_NOT_STALE = text(f"coalesce(member NOT IN {members.STALE}, true)")


def campaigns_to_deliver(connection: Connection) -> list[str]:
    """The campaigns that have calls to make, the one that has waited longest first."""
    query = (
        select(Campaign.name)
        .outerjoin(Turn, Turn.chore == CHORE_PREFIX + Campaign.name)
        .where(_SENDING, exists().where(Trigger.campaign == Campaign.name, _DUE))
        .where(Turn.due_at.is_(None) | (Turn.due_at <= func.now()))
        .order_by(Turn.due_at.nulls_first())
    )
    return list(connection.scalars(query))


def begin_calls(connection: Connection, campaign: StoredCampaign, limit: int) -> Sequence[Row[*tuple[Any, ...]]] | None:
    """Check the next due triggers, and return those that still hold; or None if none was due.

    They count as sent from now on, in case the process dies before it records the outcome.
    """
    if awaits_fit(connection, require_active(connection, campaign.segmentation)):
        return None  # The new scoring may cancel them, such as when it holds an answer.
    due = select(Trigger.id).join(Campaign).where(Trigger.campaign == campaign.name, _SENDING, _DUE, _NOT_STALE)
    locked = due.order_by(Trigger.next_attempt_at).limit(limit).with_for_update(of=Trigger, skip_locked=True)
    if not (ids := list(connection.scalars(locked))):
        return None
    # Another of their answers may still fit.
    members.mark_stale(connection, triggers.cancel_outdated(connection, campaign, "t.id = ANY (:ids)", ids=ids))
    holding = update(Trigger).where(Trigger.id.in_(ids), _DUE, _NOT_STALE)
    return connection.execute(holding.values(sent=Trigger.sent + 1).returning(*Trigger.__table__.columns)).all()


def record_attempt(
    connection: Connection, trigger_id: int, error: str | None, has_left: bool, retry_in: timedelta | None
) -> None:
    """Record how a call ended. Its trigger may have been cancelled while it was under way."""
    this = update(Trigger).where(Trigger.id == trigger_id)
    connection.execute(this.values(attempts=Trigger.attempts + 1, error=error, sent=Trigger.sent - (not has_left) * 1))
    pending = this.where(Trigger.delivery == Delivery.PENDING)
    if error is None:
        connection.execute(this.values(delivery=Delivery.DELIVERED, delivered_at=func.now()))
    elif retry_in is None:
        connection.execute(pending.values(delivery=Delivery.FAILED))
    else:
        connection.execute(pending.values(next_attempt_at=func.now() + retry_in))
    if not has_left:
        release = f"UPDATE store.triggers SET {triggers.RELEASE} WHERE id = :id AND delivery = 'cancelled'"
        members.mark_stale(connection, connection.scalars(text(f"{release} RETURNING member"), {"id": trigger_id}))


def mark_gone(connection: Connection, url: str) -> None:
    connection.execute(update(Campaign).where(Campaign.webhook == url).values(gone_webhook=url))


def retry_undelivered(connection: Connection, campaign: str) -> int:
    """Try the failed and the waiting deliveries again now, even if the endpoint has said that it is gone."""
    connection.execute(update(Campaign).where(Campaign.name == campaign).values(gone_webhook=None))
    undelivered = update(Trigger).where(Trigger.campaign == campaign, Trigger.delivery.in_(triggers.UNDELIVERED))
    again = undelivered.values(delivery=Delivery.PENDING, attempts=0, next_attempt_at=func.now())
    end_turn(connection, CHORE_PREFIX + campaign, timedelta(0))
    return connection.execute(again).rowcount
