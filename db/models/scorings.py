"""The versions of each segmentation, and their scorings."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ForeignKey,
    Index,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Big, Key, Name, Names, Now, Real, Serial


class ScoringState(StrEnum):
    BUILDING = "building"
    READY = "ready"
    ACTIVE = "active"


class Version(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("segmentation", "number"),)
    id: Mapped[Serial]
    segmentation: Mapped[Name]
    number: Mapped[int]
    definition: Mapped[dict[str, Any]]  # JSON, not JSONB: the order of milieus settles ties.
    milieus: Mapped[Names]
    fallback: Mapped[str]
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
    fitted_below: Mapped[Big]  # It was fitted on the changes below this number.
    first_fit_size: Mapped[int | None]  # If it had too few answers to fit on, the number that it needs.
    fitted_reviews: Mapped[str]  # A digest.
    fitted_at: Mapped[datetime]
    quantile: Mapped[float | None]  # Either each contest's threshold is this quantile of its scores,
    threshold: Mapped[Real | None]  # or all contests have this one.
    # What is above never changes. What follows says where the scoring stands.
    state: Mapped[str]
    obsolete: Mapped[bool] = mapped_column(server_default="false")  # From an earlier release; it cannot be loaded.
    scored_below: Mapped[Big]  # While not active, it holds every change below this number.
    used_at: Mapped[Now]


class Share(Base):
    """A milieu's answers in a contest at a switch."""

    __tablename__ = "shares"
    version_id: Mapped[Big] = mapped_column(ForeignKey(Version.id), primary_key=True)
    switched_at: Mapped[datetime] = mapped_column(primary_key=True)
    contest: Mapped[Key]
    milieu: Mapped[Key]
    scoring_id: Mapped[Big]
    answers: Mapped[Big]
