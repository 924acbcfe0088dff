"""Converting values from NumPy and SQL to the few types that files can hold."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from types import NoneType
from typing import Any


def plain(value: Any) -> Any:
    """Convert to None, a string, a finite number, a boolean, a date, or a list or dict of those."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (date, time)):
        return value
    if isinstance(value, (list, tuple)):
        return list(map(plain, value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else plain(float(value))
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode("utf-8", "backslashreplace")
    if hasattr(value, "dtype"):
        if value.ndim:
            return [plain(item) for item in value]
        # Converting by way of a string keeps the float32 0.21 from becoming 0.2099999934.
        return plain(float(str(value)) if value.dtype.kind == "f" else value.item())
    return str(value)


def plain_batch(rows: Sequence[Sequence[Any]]) -> Iterable[Sequence[Any]]:
    """`plain` for each cell. Most columns are plain already, which their types show."""

    def converted(column: Sequence[Any]) -> Iterable[Any]:
        kinds = set(map(type, column)) - {NoneType}
        is_finite = kinds == {float} and math.isfinite(sum(filter(None, column)))
        return column if is_finite or kinds <= {str, int, bool, datetime} else map(plain, column)

    return zip(*map(converted, zip(*rows, strict=True)), strict=True) if rows[0] else rows


def as_text(value: Any) -> str:
    """The text that stands in a cell for a result of `plain`."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict | bool):
        return to_json(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


to_json = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
