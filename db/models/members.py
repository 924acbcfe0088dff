"""What is stored about members, besides their answers."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from sqlalchemy import Column
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column
from sqlalchemy.types import NullType

from db.models.base import Base, Key, Name, Now, Real, Serial


class Cause(StrEnum):
    """Why a member's milieu is worked out again. Of several causes, the first one here is recorded."""

    REVIEW = "review"
    ERASURE = "erasure"
    WITHDRAWAL = "withdrawal"
    ANSWER = "answer"
    THRESHOLD = "threshold"


class Member(Base):
    """A member's answers under a segmentation's active scoring, pooled."""

    __tablename__ = "members"
    member: Mapped[Key]
    segmentation: Mapped[Key]
    milieu: Mapped[str]
    confidence: Mapped[Real | None]
    answers: Mapped[int]
    agreement: Mapped[float]
    held: Mapped[bool]
    received_at: Mapped[datetime]  # Of the latest answer.
    # What campaigns ask of each answer, the latest first, as `store.verdict`s. With them, an audience needs no join.
    verdicts = Column(NullType, nullable=False)


class StaleMembers(Base):
    """Members whose rows and triggers are out of date. A row for each batch costs intake next to nothing."""

    __tablename__ = "stale_members"
    id: Mapped[Serial]
    cause: Mapped[str]
    members: Mapped[list[str]] = mapped_column(JSONB)


class MemberChange(Base):
    __tablename__ = "member_changes"
    id: Mapped[Serial]
    segmentation: Mapped[Name]
    member: Mapped[Name] = mapped_column(index=True)
    milieu: Mapped[str | None]  # None when the member's last answer is gone.
    previous_milieu: Mapped[str | None]
    confidence: Mapped[Real | None]
    cause: Mapped[str]
    changed_at: Mapped[Now]


class Consent(Base):
    """Whether a member may be contacted. It outlasts an erasure, so it does not name the member."""

    __tablename__ = "consents"
    pseudonym: Mapped[bytes] = mapped_column(primary_key=True)
    contact: Mapped[bool]
    position: Mapped[Decimal]


class Erasure(Base):
    """A keyed hash of a forgotten member, contest or answer, by which old messages are kept out."""

    __tablename__ = "erasures"
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    queued_until: Mapped[datetime]  # When it was asked for, by the queue's clock.
    position: Mapped[Decimal]  # Of the last answer that was queued by then.
    erased_at: Mapped[Now]
