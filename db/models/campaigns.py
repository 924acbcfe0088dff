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
    CANCELLED = "cancelled"
    HOLDOUT = "holdout"  # The member is in the control group, and the views show this as no trigger.


class Campaign(Base):
    __tablename__ = "campaigns"
    name: Mapped[Key]
    segmentation: Mapped[Name]
    milieus: Mapped[Names]
    contest_patterns: Mapped[Names]
    min_margin: Mapped[float | None]
    min_confidence: Mapped[float]
    holdout: Mapped[float]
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
    derived_at: Mapped[datetime | None]  # When it last looked for triggers. None makes it look at all members.
    gone_webhook: Mapped[str | None]  # The URL that answered 410, and is not called any more.


class Exclusion(Base):
    """A member whom a re-scoring moved into a campaign's audience. Their old answers do not trigger it."""

    __tablename__ = "exclusions"
    member: Mapped[Key]
    campaign: Mapped[Key] = mapped_column(ForeignKey(Campaign.name))
    excluded_at: Mapped[Now]
    answers_until: Mapped[datetime]  # Answers stored later can trigger, and so can reviews after `excluded_at`.


class Trigger(Base):
    __tablename__ = "triggers"
    __table_args__ = (
        UniqueConstraint("recipient", "campaign"),
        Index(None, "campaign", "next_attempt_at", postgresql_where=text("delivery = 'pending'")),
    )
    id: Mapped[Serial]
    campaign: Mapped[Name] = mapped_column(ForeignKey(Campaign.name))
    # The member's pseudonym, which bars a second trigger. None if this one was cancelled before any call left.
    recipient: Mapped[bytes | None]
    member: Mapped[Name | None] = mapped_column(index=True)  # None once the answer is withdrawn or has expired.
    contest: Mapped[Name | None]  # None once the answer is gone, or is another member's.
    answer_id: Mapped[Name | None]
    milieu: Mapped[str]
    score: Mapped[Real | None]
    confidence: Mapped[Real | None]
    scoring_id: Mapped[Big]
    triggered_at: Mapped[Now]
    webhook_id: Mapped[UUID] = mapped_column(server_default=func.gen_random_uuid())
    delivery: Mapped[str]
    attempts: Mapped[Count]
    sent: Mapped[Count]  # The calls that may have arrived.
    next_attempt_at: Mapped[Now]
    delivered_at: Mapped[datetime | None]
    error: Mapped[str | None]
