"""The milieus that people have given to answers."""

from sqlalchemy.orm import Mapped

from db.models.base import Base, Key, Now


class Review(Base):
    __tablename__ = "reviews"
    contest: Mapped[Key]
    answer_id: Mapped[Key]
    segmentation: Mapped[Key]
    revision: Mapped[int]
    milieu: Mapped[str]
    reviewed_at: Mapped[Now]
