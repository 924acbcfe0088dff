"""Campaigns, their audiences, and the one query that turns an audience into triggers."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, CursorResult, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import insert

from db import locks
from db.errors import RefusedError
from db.models import Campaign, Delivery, Exclusion, State, Trigger
from db.scorings import StoredScoring, require_active
from db.versions import choose_segmentation, rename_milieus, renaming

LATE_ANSWERS = timedelta(days=1)  # How long after its end a campaign waits for answers that are stuck in the queue.


@dataclass(frozen=True, kw_only=True)
class CampaignRules:
    name: str
    segmentation: str
    milieus: list[str]
    contest_patterns: list[str]
    min_margin: float | None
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


_AUDIENCE_RULES = ("segmentation", "milieus", "contest_patterns", "min_margin", "starts_at", "ends_at", "by_member")

# Something has changed or settled since the campaign was last looked at, and it is not over.
_TO_DERIVE = ~Campaign.paused & or_(
    Campaign.derived_at.is_(None),
    (Campaign.derived_at <= select(State.refreshed_at).scalar_subquery() + Campaign.settling)
    & or_(
        Campaign.ends_at.is_(None),
        func.now() - Campaign.settling - LATE_ANSWERS < func.greatest(Campaign.ends_at, Campaign.applied_at),
    ),
)

# Answers stored before this time have waited for `settle_minutes`, and the thresholds have taken them in.
_SETTLED = "(SELECT least(now() - :settling, refreshed_at) FROM store.state)"

_COVERED = f"""
    a.scoring_id = :scoring_id AND a.member IS NOT NULL AND a.contest LIKE ANY (:contest_patterns)
    AND (:starts_at IS NULL OR a.submitted_at >= :starts_at) AND (:ends_at IS NULL OR a.submitted_at < :ends_at)
    AND (:everyone OR (
        (:backfill OR a.submitted_at >= :applied_at) AND a.received_at <= {_SETTLED}
    ))
"""

_FRESH = """
    NOT EXISTS (SELECT FROM store.triggers t WHERE NOT :everyone AND t.campaign = :name AND t.member = a.member)
    AND NOT EXISTS (
        SELECT FROM store.holds h WHERE NOT :everyone AND NOT :trigger_on_rescoring
        AND h.campaign = :name AND h.member = a.member
        AND a.received_at <= h.held_at - :settling AND coalesce(a.reviewed_at, '-infinity') < h.held_at)
"""

# A member's milieu is looked up once for each milieu among their answers, not once for each answer.
_AUDIENCE = f"""
    SELECT DISTINCT ON (member) member, contest, answer_id, milieu, score, scoring_id FROM (
        SELECT DISTINCT ON (member, milieu) member, contest, answer_id, milieu, score, scoring_id, received_at
        FROM store.scored_answers a
        WHERE {_COVERED} AND {_FRESH} AND a.milieu = ANY (:milieus) AND a.status NOT IN ('provisional', 'unscorable')
          AND (:min_margin IS NULL OR a.margin >= :min_margin OR a.status = 'reviewed')
        ORDER BY member, milieu, received_at DESC, score DESC, contest, answer_id
        OFFSET 0) AS a
    WHERE NOT :by_member OR a.milieu = (
        SELECT m.milieu FROM store.scored_members m
        WHERE m.scoring_id = :scoring_id AND m.member = a.member AND (:everyone OR m.received_at <= {_SETTLED}))
    ORDER BY member, received_at DESC, score DESC
"""

# Not in the audience yet, but a falling threshold could put them there.
_LEANING = f"""
    SELECT DISTINCT member FROM store.scored_answers a
    WHERE {_COVERED} AND {_FRESH} AND a.best_milieu = ANY (:milieus)
"""


def read_campaigns(connection: Connection, where: ColumnElement[bool]) -> list[StoredCampaign]:
    columns = [getattr(Campaign, field.name) for field in fields(StoredCampaign)]
    rows = connection.execute(select(*columns).where(where).order_by(Campaign.name))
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
    applied_at = connection.execute(select(func.now())).scalar_one()
    for old in read_campaigns(connection, Campaign.name == rules.name):
        if all(getattr(old, rule) == getattr(rules, rule) for rule in _AUDIENCE_RULES):
            applied_at = old.applied_at
        else:  # Changed rules cover only new answers and those still settling, or widening would be a backfill.
            applied_at = max(old.applied_at, applied_at - old.settling)
    return StoredCampaign(**asdict(rules), applied_at=applied_at)


def apply(connection: Connection, rules: CampaignRules) -> None:
    locks.take(connection, locks.Lock.SEGMENTATIONS)
    locks.take(connection, locks.Lock.TRIGGERS)
    values = asdict(as_if_applied(connection, rules)) | {"derived_at": None}
    connection.execute(insert(Campaign).values(values).on_conflict_do_update(index_elements=["name"], set_=values))


def _parameters(campaign: StoredCampaign, scoring_id: int, everyone: bool = False) -> dict[str, object]:
    return asdict(campaign) | {"scoring_id": scoring_id, "everyone": everyone}


def audience(connection: Connection, campaign: StoredCampaign, everyone: bool) -> CursorResult[*tuple[Any, ...]]:
    """The members who are due a trigger now; or `everyone` who fits, however old or new their answers are."""
    scoring = require_active(connection, campaign.segmentation)
    return connection.execute(text(_AUDIENCE), _parameters(campaign, scoring.id, everyone))


def any_to_derive(connection: Connection) -> bool:
    return connection.execute(select(Campaign.name).where(_TO_DERIVE).limit(1)).first() is not None


def derive_triggers(connection: Connection) -> int:
    """Give each member who is due a trigger one. Returns how many were made."""
    if not locks.try_to_take(connection, locks.Lock.TRIGGERS):
        return 0
    statement = text(f"""
        INSERT INTO store.triggers (member, contest, answer_id, milieu, score, scoring_id, campaign, delivery)
        SELECT *, :name, :delivery FROM ({_AUDIENCE}) AS audience ON CONFLICT (member, campaign) DO NOTHING
    """)
    made = 0
    for campaign in read_campaigns(connection, _TO_DERIVE):
        parameters = _parameters(campaign, require_active(connection, campaign.segmentation).id)
        parameters["delivery"] = Delivery.PENDING if campaign.webhook else Delivery.NONE
        made += connection.execute(statement, parameters).rowcount
        connection.execute(update(Campaign).where(Campaign.name == campaign.name).values(derived_at=func.now()))
    return made


@dataclass(frozen=True, kw_only=True)
class Newcomers:
    """The members whom a switch moves towards a campaign."""

    campaign: StoredCampaign
    qualifying: set[str]
    leaning: set[str]


def carry_over(connection: Connection, old: StoredScoring, new: StoredScoring) -> list[Newcomers]:
    """Give reviews and campaigns the new version's names for their milieus, and find each campaign's newcomers."""

    def members(query: str, campaign: StoredCampaign, scoring: StoredScoring) -> set[str]:
        return set(connection.scalars(text(query), _parameters(campaign, scoring.id)))

    names = renaming(connection, old.version, new.version)
    campaigns = read_campaigns(connection, Campaign.segmentation == old.version.segmentation)
    before = [(members(_AUDIENCE, campaign, old), members(_LEANING, campaign, old)) for campaign in campaigns]
    rename_milieus(connection, old.version.segmentation, names)
    newcomers = []
    for campaign, (qualified, leaned) in zip(campaigns, before, strict=True):
        renamed = replace(campaign, milieus=[names.get(milieu, milieu) for milieu in campaign.milieus])
        qualifying = members(_AUDIENCE, renamed, new) - qualified
        leaning = members(_LEANING, renamed, new) - leaned - qualified
        newcomers.append(Newcomers(campaign=campaign, qualifying=qualifying, leaning=leaning))
    return newcomers


def hold_back(connection: Connection, newcomers: Newcomers) -> None:
    members = sorted(newcomers.qualifying | newcomers.leaning)
    if members and not newcomers.campaign.trigger_on_rescoring:
        held = insert(Exclusion).on_conflict_do_update(
            index_elements=["member", "campaign"], set_={"held_at": func.now()}
        )
        connection.execute(held, [{"member": member, "campaign": newcomers.campaign.name} for member in members])


def count_triggers(connection: Connection, segmentation: str, contest: str | None = None) -> Mapping[str, int]:
    theirs = Trigger.campaign == Campaign.name
    query = (
        select(Campaign.name, func.count(Trigger.id))
        .outerjoin(Trigger, theirs if contest is None else theirs & (Trigger.contest == contest))
        .where(Campaign.segmentation == segmentation)
        .group_by(Campaign.name)
        .order_by(Campaign.name)
    )
    return dict(connection.execute(query).all())
