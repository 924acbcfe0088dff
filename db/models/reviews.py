"""The milieus that people have given to answers."""

from enum import StrEnum

from sqlalchemy import ForeignKey, ForeignKeyConstraint, SmallInteger
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Big, Key, Now, Real
from db.models.scorings import Scoring


class DrawnFrom(StrEnum):
    """The answers among which one was drawn at random, and for which its review therefore speaks."""

    ALL = "all"
    CONTEST = "contest"


class Review(Base):
    __tablename__ = "reviews"
    contest: Mapped[Key]
    answer_id: Mapped[Key]
    segmentation: Mapped[Key]
    revision: Mapped[int]
    milieu: Mapped[str]
    reviewed_at: Mapped[Now]
    drawn_from: Mapped[str | None]  # None if the answer was picked.


class HeldOutScore(Base):
    """What a scoring would have said of a reviewed answer, had it not learnt from that review."""

    __tablename__ = "held_out_scores"
    __table_args__ = (
        ForeignKeyConstraint(
            ["contest", "answer_id", "segmentation"],
            [Review.contest, Review.answer_id, Review.segmentation],
            ondelete="CASCADE",
        ),
    )
    contest: Mapped[Key]
    answer_id: Mapped[Key]
    segmentation: Mapped[Key]
    scoring_id: Mapped[Big] = mapped_column(ForeignKey(Scoring.id, ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int]
    best: Mapped[int | None] = mapped_column(SmallInteger)
    score: Mapped[Real | None]
