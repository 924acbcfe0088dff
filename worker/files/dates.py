"""Dates as people and programs write them, and the time zone for dates without one."""

import os
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tasks import DEFAULT_TIMEZONE
from textsim import InputError

DateOrder = Literal["day-first", "month-first"]

_MONTHS = "jan feb mar|mär|mrz apr may|mai jun jul aug sep oct|okt nov dec|dez"
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS.split(), start=1) for name in names.split("|")}
_OFFSETS = {"z": "+00", "utc": "+00", "gmt": "+00", "cet": "+01", "mez": "+01", "cest": "+02", "mesz": "+02"}
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")

_NUMBER = re.compile(r"(?P<days>\d{5}(?:[.,]\d+)?)|(?P<seconds>\d{10}(?:\.\d+)?)|(?P<milliseconds>\d{13})")
_EITHER_ORDER = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d\d")
_WRITTEN = re.compile(
    r"""(?:(?:mo|di|mi|do|fr|sa|so|tu|we|th|su)[a-z]*\.?,?\s+)?
    (?P<first>\d{1,4}|[a-zä]{3,9}) (?P<mark>[./\s-])\s* (?P<second>\d\d?|[a-zä]{3,9}) [.,/\s-]\s* (?P<third>\d{1,4})
    (?:(?:,?\s+(?:um\s|at\s)?|t) (?P<hour>\d\d?) [:.](?P<minute>\d\d) (?:[:.](?P<seconds>\d\d(?:[.,]\d+)?))?
       \s*(?:(?P<half>[ap])\.?m\.?|uhr)?
       \s*(?P<zone>z|utc|gmt|ces?t|mes?z)? \s*(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?)?
    )?""",
    re.VERBOSE,
)


def configured_zone(name: str | None = None) -> ZoneInfo:
    name = name or os.environ.get("MILIEU_TIMEZONE") or DEFAULT_TIMEZONE
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"unknown time zone {name!r}: set MILIEU_TIMEZONE to a name such as Europe/Zurich") from None


def wall_clock(moment: datetime, zone: tzinfo) -> datetime:
    """The local time in `zone`, with the zone removed: spreadsheets cannot store one."""
    local = moment.astimezone(zone) if moment.tzinfo else moment
    return datetime.combine(local.date(), local.time())  # Far quicker than `replace`.


def parse_date(text: str, zone: tzinfo, order: Callable[[], DateOrder]) -> datetime | None:
    """The instant that `text` names, or None. `order` is called only for dates such as 01/02/2027."""
    try:
        moment = _parse(text, order)
    except InputError:
        raise
    except (ValueError, KeyError):
        return None
    if not 1900 < moment.year < 3000:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def settle_order(dates: Iterable[tuple[int, str]], name: str) -> DateOrder:
    """Whether a column's dates, given with their row numbers, start with the day. A number above 12 is a day."""
    examples: dict[DateOrder | None, str] = {}
    for row, text in dates:
        if match := _EITHER_ORDER.match(text):
            first, second = int(match[1]), int(match[2])
            if first > 12 >= second:
                examples.setdefault("day-first", f"{text} in row {row}")
            elif second > 12 >= first:
                examples.setdefault("month-first", f"{text} in row {row}")
            elif first != second:
                examples.setdefault(None, f"{text} in row {row}")
    orders = [order for order in examples if order]
    if len(orders) == 2:
        raise InputError(f"{name} has both {examples[orders[0]]} and {examples[orders[1]]}: write all dates one way")
    if examples and not orders:
        raise InputError(
            f"{name}: the date {examples[None]} can be read two ways; give --date-order day-first or month-first"
        )
    return orders[0] if orders else "day-first"


def _parse(text: str, order: Callable[[], DateOrder]) -> datetime:
    if number := _NUMBER.fullmatch(text):
        if number["days"]:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        return datetime.fromtimestamp(float(text) / (1 if number["seconds"] else 1000), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        match = _WRITTEN.fullmatch(text.lower())
        if not match:
            raise

    day, month, year = match.group("first", "second", "third")
    if day.isdigit() and len(day) == 4:
        year, day = day, year
    elif day.isalpha() or (match["mark"] in "/-" and month.isdigit() and order() == "month-first"):
        month, day = day, month
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    offset = _OFFSETS.get(match["zone"], "")
    if match["hours"]:
        offset = f"{match['hours'][0]}{match['hours'][1:]:0>2}:{match['minutes'] or '00'}"
    return datetime.fromisoformat(
        f"{'20' + year if len(year) == 2 else year}-{month if month.isdigit() else _MONTH_NUMBERS[month[:3]]:0>2}-"
        f"{day:0>2}T{hour:02}:{match['minute'] or '00'}:{match['seconds'] or '00'}{offset}"
    )
