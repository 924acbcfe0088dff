"""What is stored about members, besides their answers."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from db.models.base import Base, Now


class Erasure(Base):
    __tablename__ = "erasures"
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    queued_until: Mapped[datetime] = mapped_column(index=True)  # By the queue's clock.
    erased_at: Mapped[Now]
