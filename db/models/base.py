"""The base class and the column types that the tables share."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import (
    ARRAY,
    JSON,
    REAL,
    BigInteger,
    DateTime,
    Identity,
    MetaData,
    Text,
    func,
)
from sqlalchemy.orm import DeclarativeBase, mapped_column

NAME = Text(collation="C")  # Ids compare byte by byte: fast, and the same on every server.
Name = Annotated[str, mapped_column(NAME)]
Key = Annotated[str, mapped_column(NAME, primary_key=True)]
Serial = Annotated[int, mapped_column(BigInteger, Identity(), primary_key=True)]
Big = Annotated[int, mapped_column(BigInteger)]
Real = Annotated[float, mapped_column(REAL)]
Names = Annotated[list[str], mapped_column(ARRAY(Text))]
Numbers = Annotated[list[int], mapped_column(ARRAY(BigInteger))]
Now = Annotated[datetime, mapped_column(server_default=func.now())]
Flag = Annotated[bool, mapped_column(server_default="false")]
Count = Annotated[int, mapped_column(server_default="0")]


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
