"""Background work, and the state by which workers coordinate."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import (
    ForeignKey,
    Index,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Big, Count, Key, Name, Now, Serial
from db.models.scorings import Version
from db.models.translations import Translation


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


class State(Base):
    """The one row of facts about the whole database."""

    __tablename__ = "state"
    epoch: Mapped[Big] = mapped_column(primary_key=True)  # Counts switches and erasures.
    erasure_key: Mapped[bytes]


class Turn(Base):
    """When a recurring chore may next be taken up."""

    __tablename__ = "turns"
    chore: Mapped[Key]
    due_at: Mapped[datetime]
    tried_since: Mapped[datetime | None]  # The first of the turns that were taken and not ended.


class Presence(Base):
    """When a process of the service was last heard of."""

    __tablename__ = "presence"
    __table_args__ = ({"prefixes": ["UNLOGGED"]},)
    part: Mapped[Key]
    process: Mapped[Key]
    seen_at: Mapped[Now]


class Job(Base):
    """Leased work: an alignment, a re-scoring, or a chunk of answers to score.

    A chunk without a parent holds answers that intake could not score.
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
    tried_since: Mapped[datetime | None]  # When its current step was first tried.
    error: Mapped[str | None]
    created_at: Mapped[Now]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
