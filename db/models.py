"""The tables. They live in the schema `store`; analysts read the views in `public`.

The tables that take a row for each answer have no foreign keys, which would cost as much as the insert itself.
"""

from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    JSON,
    REAL,
    BigInteger,
    Column,
    DateTime,
    ForeignKey,
    Identity,
    Index,
    LargeBinary,
    MetaData,
    Sequence,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

NAME = Text(collation="C")  # Ids compare byte by byte: fast, and the same on every server.
Name = Annotated[str, mapped_column(NAME)]
Key = Annotated[str, mapped_column(NAME, primary_key=True)]
Serial = Annotated[int, mapped_column(BigInteger, Identity(), primary_key=True)]
Big = Annotated[int, mapped_column(BigInteger)]
Real = Annotated[float, mapped_column(REAL)]
Names = Annotated[list[str], mapped_column(ARRAY(Text))]
Numbers = Annotated[list[int], mapped_column(ARRAY(BigInteger))]
Now = Annotated[datetime, mapped_column(server_default=func.now())]
Count = Annotated[int, mapped_column(server_default="0")]

ALL_CONTESTS = ""  # The contest under which the threshold over all contests is kept.


class ScoringState(StrEnum):
    BUILDING = "building"
    READY = "ready"
    ACTIVE = "active"


class JobKind(StrEnum):
    RESCORING = "rescoring"
    CHUNK = "chunk"
    ALIGNMENT = "alignment"


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    SUPERSEDED = "superseded"


class Delivery(StrEnum):
    NONE = "none"
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Base(DeclarativeBase):
    metadata = MetaData(
        schema="store",
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
        },
    )
    type_annotation_map = {str: Text, datetime: DateTime(timezone=True), dict[str, Any]: JSON}  # noqa: RUF012


changes = Sequence("changes", metadata=Base.metadata)

# Only inserted into, so that batches never wait for each other here.
stale_contests = Table("stale_contests", Base.metadata, Column("contest", NAME, nullable=False))


class State(Base):
    """The one row of facts about the whole database."""

    __tablename__ = "state"
    epoch: Mapped[Big] = mapped_column(primary_key=True)  # Counts switches and erasures.
    erasure_key: Mapped[bytes]
    refreshed_at: Mapped[Now]  # When thresholds last took in a change.


class Turn(Base):
    """When a recurring chore may next be taken up."""

    __tablename__ = "turns"
    chore: Mapped[Key]
    due_at: Mapped[datetime]


class Contest(Base):
    __tablename__ = "contests"
    name: Mapped[Key]
    question: Mapped[str | None]
    asked_at: Mapped[datetime]
    question_changed_at: Mapped[datetime | None]


class Answer(Base):
    """A withdrawn answer stays without text or member, so that an older message cannot bring it back."""

    __tablename__ = "answers"
    contest: Mapped[Key]
    answer_id: Mapped[Key]
    member: Mapped[Name | None] = mapped_column(index=True)
    text: Mapped[str | None]
    revision: Mapped[int]
    change: Mapped[Big] = mapped_column(index=True)  # The number of the batch that wrote this revision.
    submitted_at: Mapped[datetime | None]
    received_at: Mapped[Now]
    message_at: Mapped[datetime]  # With `position`, the key by which the latest message wins.
    position: Mapped[Decimal]


class Version(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("segmentation", "number"),)
    id: Mapped[Serial]
    segmentation: Mapped[Name]
    number: Mapped[int]
    definition: Mapped[dict[str, Any]]  # JSON, not JSONB: the order of milieus settles ties.
    milieus: Mapped[Names]
    fallback: Mapped[str]
    quantile: Mapped[float]
    contest_patterns: Mapped[Names]
    renamed: Mapped[dict[str, Any]]
    created_at: Mapped[Now]


class Scoring(Base):
    __tablename__ = "scorings"
    __table_args__ = (Index(None, "segmentation", unique=True, postgresql_where=text("state = 'active'")),)
    id: Mapped[Serial]
    segmentation: Mapped[Name]
    version_id: Mapped[Big] = mapped_column(ForeignKey(Version.id))
    vectors_hash: Mapped[str]
    method: Mapped[str]
    release: Mapped[str]
    learns: Mapped[bool]
    fitted: Mapped[bytes | None]
    fitted_answers: Mapped[Big]
    fitted_reviews: Mapped[str]  # A digest.
    fitted_at: Mapped[datetime]
    # What is above never changes. What follows says where the scoring stands.
    state: Mapped[str]
    scored_below: Mapped[Big]  # While not active, it holds every change below this number.
    used_at: Mapped[Now]


class Assignment(Base):
    """Partitioned by scoring, so that pruning one is a drop."""

    __tablename__ = "assignments"
    __table_args__ = ({"postgresql_partition_by": "LIST (scoring_id)"},)
    contest: Mapped[Key]
    answer_id: Mapped[Key]
    scoring_id: Mapped[Big] = mapped_column(primary_key=True)
    revision: Mapped[int]
    best: Mapped[int | None] = mapped_column(SmallInteger)  # Index into the version's milieus, from 0.
    score: Mapped[Real | None]
    spectral_norm: Mapped[Real | None]
    margin: Mapped[Real | None]
    scores: Mapped[list[float] | None] = mapped_column(ARRAY(REAL))
    evidence: Mapped[Names]
    scored_at: Mapped[Now]


class Threshold(Base):
    __tablename__ = "thresholds"
    scoring_id: Mapped[Big] = mapped_column(ForeignKey(Scoring.id, ondelete="CASCADE"), primary_key=True)
    contest: Mapped[Key]
    value: Mapped[Real | None]  # None while there are too few answers.


class Share(Base):
    """A milieu's answers in a contest at a switch."""

    __tablename__ = "shares"
    version_id: Mapped[Big] = mapped_column(ForeignKey(Version.id), primary_key=True)
    switched_at: Mapped[datetime] = mapped_column(primary_key=True)
    contest: Mapped[Key]
    milieu: Mapped[Key]
    scoring_id: Mapped[Big]
    answers: Mapped[Big]


class Review(Base):
    __tablename__ = "reviews"
    contest: Mapped[Key]
    answer_id: Mapped[Key]
    segmentation: Mapped[Key]
    revision: Mapped[int]
    milieu: Mapped[str]
    reviewed_at: Mapped[Now]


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


class Hold(Base):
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


class Translation(Base):
    __tablename__ = "translations"
    job_id: Mapped[Key]
    source: Mapped[str]
    target: Mapped[str]
    options: Mapped[dict[str, Any]]
    digest: Mapped[str]
    position: Mapped[Decimal]


class Link(Base):
    __tablename__ = "links"
    job_id: Mapped[Key] = mapped_column(ForeignKey(Translation.job_id, ondelete="CASCADE"))
    position: Mapped[int] = mapped_column(primary_key=True)
    source_numbers: Mapped[Numbers]
    target_numbers: Mapped[Numbers]
    source_text: Mapped[str]
    target_text: Mapped[str]
    score: Mapped[Real | None]


class Job(Base):
    """Leased work: an alignment, a re-scoring, or a chunk of answers to score.

    A chunk without a parent holds answers that intake could not score for an active scoring.
    """

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "id", postgresql_where=text("state IN ('queued', 'running')")),)
    id: Mapped[Serial]
    kind: Mapped[str]
    state: Mapped[str] = mapped_column(server_default=JobState.QUEUED)
    translation_id: Mapped[Name | None] = mapped_column(ForeignKey(Translation.job_id, ondelete="CASCADE"), unique=True)
    parent_id: Mapped[Big | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    version_id: Mapped[Big | None] = mapped_column(ForeignKey(Version.id))
    scoring_id: Mapped[Big | None]
    vectors_hash: Mapped[str | None]
    switches: Mapped[bool] = mapped_column(server_default="false")
    first_change: Mapped[Big | None]
    end_change: Mapped[Big | None]
    size: Mapped[Count]
    lease: Mapped[UUID | None]
    due_at: Mapped[Now]  # For a running job, when its lease ends.
    attempts: Mapped[Count]
    error: Mapped[str | None]
    created_at: Mapped[Now]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class Reject(Base):
    __tablename__ = "rejects"
    __table_args__ = (UniqueConstraint("stream", "message_id"),)
    id: Mapped[Serial]
    stream: Mapped[str]
    message_id: Mapped[str]
    cause: Mapped[str]
    fields: Mapped[list[bytes]] = mapped_column(ARRAY(LargeBinary))  # Names and values in turn.
    contest: Mapped[Name | None]
    answer_id: Mapped[Name | None]
    member: Mapped[Name | None]
    job_id: Mapped[Name | None]
    rejected_at: Mapped[Now]


class Attempt(Base):
    """How often a process began a reclaimed message and was not heard of again."""

    __tablename__ = "attempts"
    stream: Mapped[Key]
    message_id: Mapped[Key]
    count: Mapped[int]


class Erasure(Base):
    __tablename__ = "erasures"
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    queued_until: Mapped[datetime] = mapped_column(index=True)  # By the queue's clock.
    erased_at: Mapped[Now]
