"""Answers, their contests, and refused messages."""

from datetime import datetime
from decimal import Decimal

from sqlalchemy import (
    ARRAY,
    JSON,
    Index,
    LargeBinary,
    Sequence,
    UniqueConstraint,
)
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Big, Key, Name, Now, Serial

changes = Sequence("changes", metadata=Base.metadata)  # Numbers the batches in which answers are stored.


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
    received_at: Mapped[Now] = mapped_column(index=True)
    message_at: Mapped[datetime | None]  # The date and the position of the message that counts.
    position: Mapped[Decimal]
    history: Mapped[list[list[object]] | None] = mapped_column(JSON)  # See db/ordering.py.


class Reject(Base):
    __tablename__ = "rejects"
    __table_args__ = (UniqueConstraint("stream", "message_id"), Index(None, "contest", "answer_id"))
    id: Mapped[Serial]
    stream: Mapped[str]
    message_id: Mapped[str]
    position: Mapped[Decimal]
    cause: Mapped[str]
    fields: Mapped[list[bytes]] = mapped_column(ARRAY(LargeBinary))  # Names and values in turn.
    contest: Mapped[Name | None]
    answer_id: Mapped[Name | None]
    member: Mapped[Name | None]
    job_id: Mapped[Name | None]
    rejected_at: Mapped[Now]


class Attempt(Base):
    """How often a worker process died while it was retrying this message."""

    __tablename__ = "attempts"
    stream: Mapped[Key]
    message_id: Mapped[Key]
    count: Mapped[int]
