"""What a scoring says about each answer, and the thresholds for the fallback milieu."""

from sqlalchemy import (
    ARRAY,
    REAL,
    Column,
    ForeignKey,
    SmallInteger,
    Table,
)
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import NAME, Base, Big, Flag, Key, Names, Now, Real
from db.models.scorings import Scoring

ALL_CONTESTS = ""  # The contest under which the threshold over all contests is kept.

# The contests whose thresholds are out of date. Repeats are allowed, so that batches never wait for each other.
stale_contests = Table("stale_contests", Base.metadata, Column("contest", NAME, nullable=False))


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
    confidence: Mapped[Real | None]
    held: Mapped[Flag]  # It matches the hold list.
    is_foreign: Mapped[Flag]


class Threshold(Base):
    __tablename__ = "thresholds"
    scoring_id: Mapped[Big] = mapped_column(ForeignKey(Scoring.id, ondelete="CASCADE"), primary_key=True)
    contest: Mapped[Key]
    value: Mapped[Real | None]  # None while there are too few answers.
