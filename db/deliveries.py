"""The state of each trigger's webhook."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select, update

from db.models import Campaign, Delivery, Trigger
from db.turns import end_turn, resting

CHORE_PREFIX = "webhook:"
_DUE = (Trigger.delivery == Delivery.PENDING) & (Trigger.next_attempt_at <= func.now())
_SENDING = ~Campaign.paused & Campaign.webhook.is_not(None)


def campaigns_to_deliver(connection: Connection) -> list[str]:
    query = select(Campaign.name).where(_SENDING, exists().where(Trigger.campaign == Campaign.name, _DUE))
    return [name for name in connection.scalars(query).all() if CHORE_PREFIX + name not in resting(connection)]


def due_triggers(connection: Connection, campaign: str, limit: int) -> Sequence[Row[*tuple[Any, ...]]]:
    due = select(Trigger).join(Campaign).where(Trigger.campaign == campaign, _SENDING, _DUE)
    return connection.execute(due.order_by(Trigger.next_attempt_at).limit(limit)).all()


def record_attempt(connection: Connection, trigger_id: int, error: str | None, retry_in: timedelta | None) -> None:
    outcome: dict[str, object]
    if error is None:
        outcome = {"delivery": Delivery.DELIVERED, "delivered_at": func.now()}
    elif retry_in is None:
        outcome = {"delivery": Delivery.FAILED}
    else:
        outcome = {"next_attempt_at": func.now() + retry_in}
    pending = update(Trigger).where(Trigger.id == trigger_id, Trigger.delivery == Delivery.PENDING)
    connection.execute(pending.values(attempts=Trigger.attempts + 1, error=error, **outcome))


def retry_undelivered(connection: Connection, campaign: str) -> int:
    """Try the failed and the waiting deliveries again now."""
    undelivered = update(Trigger).where(
        Trigger.campaign == campaign, Trigger.delivery.in_([Delivery.FAILED, Delivery.PENDING])
    )
    again = undelivered.values(delivery=Delivery.PENDING, attempts=0, next_attempt_at=func.now())
    end_turn(connection, CHORE_PREFIX + campaign, timedelta(0))
    return connection.execute(again).rowcount
