"""Campaigns: their rules, and what state each is in."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, case, func, select, update
from sqlalchemy.dialects.postgresql import insert

from db import locks
from db.errors import RefusedError
from db.models import Campaign, Delivery, Trigger
from db.scorings import require_active
from db.versions import choose_segmentation
from db.views import Rows

LATE_ANSWERS = timedelta(days=1)  # How long after its end a campaign waits for answers that are stuck in the queue.

# A campaign that is first applied after its end, as a backfill, has its day from then on.
IS_OVER = Campaign.ends_at.is_not(None) & (
    func.greatest(Campaign.ends_at, Campaign.applied_at) + Campaign.settling + LATE_ANSWERS < func.now()
)


@dataclass(frozen=True, kw_only=True)
class CampaignRules:
    name: str
    segmentation: str
    milieus: list[str]
    contest_patterns: list[str]
    min_margin: float | None
    min_confidence: float
    holdout: float
    starts_at: datetime | None
    ends_at: datetime | None
    by_member: bool
    backfill: bool
    trigger_on_rescoring: bool
    settling: timedelta
    paused: bool
    webhook: str | None
    secret_variable: str


@dataclass(frozen=True, kw_only=True)
class StoredCampaign(CampaignRules):
    applied_at: datetime
    derived_at: datetime | None
    is_over: bool


_RULES = [field.name for field in fields(CampaignRules)]
_AUDIENCE_RULES = (
    *("segmentation", "milieus", "contest_patterns", "by_member"),
    *("min_margin", "min_confidence", "starts_at", "ends_at"),
)


def read_campaigns(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredCampaign]:
    columns = [getattr(Campaign, name) for name in (*_RULES, "applied_at", "derived_at")]
    rows = connection.execute(select(*columns, IS_OVER.label("is_over")).where(*conditions).order_by(Campaign.name))
    return [StoredCampaign(**row._asdict()) for row in rows]


def read_campaign(connection: Connection, name: str) -> StoredCampaign:
    found = read_campaigns(connection, Campaign.name == name)
    if not found:
        raise RefusedError(f"there is no campaign {name!r}; `milieu campaigns list` shows them")
    return found[0]


def as_if_applied(connection: Connection, rules: CampaignRules) -> StoredCampaign:
    """Check the rules, and find from when they cover answers."""
    version = require_active(connection, choose_segmentation(connection, rules.segmentation)).version
    for milieu in rules.milieus:
        if milieu not in version.names:
            raise RefusedError(f"{rules.segmentation} has no milieu {milieu!r}; it has {', '.join(version.names)}")
    now = applied_at = connection.execute(select(func.now())).scalar_one()
    for old in read_campaigns(connection, Campaign.name == rules.name):
        if all(getattr(old, rule) == getattr(rules, rule) for rule in _AUDIENCE_RULES):
            applied_at = old.applied_at
        else:
            # Changed rules cover only new answers and those still settling, or widening would be a backfill.
            # A change after the end does not start the campaign again.
            applied_at = max(old.applied_at, min(now - old.settling, rules.ends_at or now))
    is_over = rules.ends_at is not None and max(rules.ends_at, applied_at) + rules.settling + LATE_ANSWERS < now
    values = {name: getattr(rules, name) for name in _RULES}
    return StoredCampaign(**values, applied_at=applied_at, derived_at=None, is_over=is_over)


def apply(connection: Connection, rules: CampaignRules) -> StoredCampaign:
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    locks.take(connection, locks.Lock.TRIGGERS)
    campaign = as_if_applied(connection, rules)
    values = {name: value for name, value in asdict(campaign).items() if name != "is_over"}
    connection.execute(insert(Campaign).values(values).on_conflict_do_update(index_elements=["name"], set_=values))
    return campaign


def set_paused(connection: Connection, name: str, paused: bool) -> None:
    locks.take(connection, locks.Lock.TRIGGERS)
    this = Campaign.name == read_campaign(connection, name).name
    connection.execute(update(Campaign).where(this).values(paused=paused, derived_at=None))


_REACHES = Trigger.delivery.not_in([Delivery.CANCELLED, Delivery.HOLDOUT])


def listing(connection: Connection) -> Rows:
    """Each campaign with its state, and its triggers by what became of them."""
    state = case(
        (Campaign.paused, "paused"),
        (Campaign.webhook == Campaign.gone_webhook, "endpoint gone"),
        (Campaign.ends_at < func.now(), "ended"),
        (Campaign.starts_at > func.now(), "scheduled"),
        else_="running",
    )
    kinds = (Delivery.DELIVERED, Delivery.PENDING, Delivery.FAILED, Delivery.CANCELLED, Delivery.HOLDOUT)
    return connection.execute(
        select(
            *(Campaign.name.label("campaign"), Campaign.segmentation, Campaign.milieus, state.label("state")),
            func.count().filter(_REACHES).label("triggers"),
            *(func.count().filter(Trigger.delivery == kind).label(kind.value) for kind in kinds),
            func.max(Trigger.error).filter(_REACHES).label("error"),
            Campaign.applied_at,
        )
        .outerjoin(Trigger)
        .group_by(Campaign.name)
        .order_by(Campaign.name)
    )


def count_triggers(connection: Connection, segmentation: str, contest: str | None = None) -> Mapping[str, int]:
    theirs = (Trigger.campaign == Campaign.name) & _REACHES
    query = (
        select(Campaign.name, func.count(Trigger.id))
        .outerjoin(Trigger, theirs if contest is None else theirs & (Trigger.contest == contest))
        .where(Campaign.segmentation == segmentation)
        .group_by(Campaign.name)
        .order_by(Campaign.name)
    )
    return dict(connection.execute(query).all())
