"""Pairs of translations, and the links between them."""

from decimal import Decimal
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Key, Numbers, Real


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
    doubtful: Mapped[bool]
