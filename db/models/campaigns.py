"""Campaigns and their triggers."""

from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID

from sqlalchemy import (
    ForeignKey,
    Index,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Big, Count, Key, Name, Names, Now, Real, Serial


class Delivery(StrEnum):
    NONE = "none"
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Campaign(Base):
    __tablename__ = "campaigns"
    name: Mapped[Key]
    segmentation: Mapped[Name]
    milieus: Mapped[Names]
    contest_patterns: Mapped[Names]
    min_margin: Mapped[float | None]
    starts_at: Mapped[datetime | None]
    ends_at: Mapped[datetime | None]
    by_member: Mapped[bool]
    backfill: Mapped[bool]
    trigger_on_rescoring: Mapped[bool]
    settling: Mapped[timedelta]
    paused: Mapped[bool]
    webhook: Mapped[str | None]
    secret_variable: Mapped[str]
    applied_at: Mapped[Now]
    derived_at: Mapped[datetime | None]


class Exclusion(Base):
    """A member whom a re-scoring moved into a campaign's audience. Their answers until then do not trigger it."""

    __tablename__ = "holds"
    member: Mapped[Key]
    campaign: Mapped[Key] = mapped_column(ForeignKey(Campaign.name))
    held_at: Mapped[Now]


class Trigger(Base):
    __tablename__ = "triggers"
    __table_args__ = (
        UniqueConstraint("member", "campaign"),
        Index(None, "campaign", "next_attempt_at", postgresql_where=text("delivery = 'pending'")),
    )
    id: Mapped[Serial]
    campaign: Mapped[Name] = mapped_column(ForeignKey(Campaign.name))
    member: Mapped[Name]
    contest: Mapped[Name | None]  # None once the contest is forgotten.
    answer_id: Mapped[Name | None]
    milieu: Mapped[str]
    score: Mapped[Real | None]
    scoring_id: Mapped[Big]
    triggered_at: Mapped[Now]
    webhook_id: Mapped[UUID] = mapped_column(server_default=func.gen_random_uuid())
    delivery: Mapped[str]
    attempts: Mapped[Count]
    next_attempt_at: Mapped[Now]
    delivered_at: Mapped[datetime | None]
    error: Mapped[str | None]
