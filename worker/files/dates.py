"""Dates as people and programs write them, and the time zone for dates without one."""

import os
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from itertools import product
from statistics import mode
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tasks import DEFAULT_TIMEZONE
from textsim import InputError

DateOrder = Literal["day-first", "month-first"]

_LOCALES = ("it", "fr", "en_GB", "en", "de")  # Whose names of months, days and zones are known. The last one wins.
_FILLER_WORDS = ("um", "uhr", "à", "alle", "ore")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")

_NUMBER = re.compile(r"(?P<days>\d{5}(?:[.,]\d+)?)|(?P<seconds>\d{10}(?:\.\d+)?)|(?P<milliseconds>\d{13})")
_EITHER_ORDER = re.compile(r"\D*(\d\d?)[/-](\d\d?)[/-]\d\d")
_DAY_AND_MONTH = re.compile(r"\D*(\d\d?)[./-] ?\d\d?[./-]")
_CLOCK = re.compile(r"(\D*\d.*?[\sT]\d\d?)[:.]([0-5]\d)(?:[:.]([0-5]\d(?:[.,]\d+)?))?(?!\d)(.*)")
_OFFSET = re.compile(r"(?:gmt|utc)\s*(?=[+-])|\s*\(.*\)$")
_LONGEST_DATE = 120
_WINTER_AND_SUMMER = datetime.fromisoformat("2024-01-01"), datetime.fromisoformat("2025-07-02")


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


def day_number(moment: datetime, zone: tzinfo) -> float:
    """The local time in `zone`, as a spreadsheet counts it."""
    return (wall_clock(moment, zone) - _SPREADSHEET_EPOCH).total_seconds() / 86400


def parse_date(text: str, zone: tzinfo, order: Callable[[], DateOrder]) -> datetime | None:
    """The instant that `text` names, or None. `order` is called only for dates such as 01/02/2027."""
    try:
        moment = _parse(text, order)
    except InputError:
        raise
    except (ValueError, KeyError, OverflowError, OSError):
        return None
    if not 1900 < moment.year < 3000:
        return None
    return moment if moment.tzinfo else datetime.combine(moment, moment.time(), zone)  # Far quicker than `replace`.


def is_placeholder(moment: datetime) -> bool:
    """What stands for no date: LimeSurvey writes 1980-01-01 in anonymous surveys, and many programs 1970-01-01."""
    return moment.year <= 1980 and moment.year % 10 == 0 and moment.month == moment.day == 1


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
    if text[4:5] != "-" and (number := _NUMBER.fullmatch(text)):
        if number["days"]:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        return datetime.fromtimestamp(float(text) / (1 if number["seconds"] else 1000), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > _LONGEST_DATE:
            raise
    month_first = bool(_EITHER_ORDER.match(text)) and order() == "month-first"
    clock = _CLOCK.match(text)
    if not clock:
        return _parse_written(text, "", month_first)
    # dateutil takes 0.1 ms for a date, so it gets only the full hours, which repeat.
    start, minutes, seconds, end = clock.groups("0")
    hour = _parse_written(start + ":00", end, month_first)
    return hour + timedelta(0, 60 * int(minutes) + float(seconds.replace(",", ".")))


@lru_cache(20_000)
def _parse_written(start: str, end: str, month_first: bool) -> datetime:
    """`end` is what follows the time of day. Raises ValueError."""
    end = _folded(end).replace("vorm.", "am").replace("nachm.", "pm")
    end = _OFFSET.sub(" ", end)  # dateutil would take GMT+1 for an hour behind GMT, as POSIX does.
    zone = None
    if name := re.fullmatch(r"\s*(?:[ap]\.?m\.?|uhr)?\s*([^\d+-]*?)(?: \d{4})?", end):
        zone = _named_zone(name[1])
        end = end.replace(name[1], "") if name[1] else end
    numeric = _DAY_AND_MONTH.match(start)
    moment, other = (
        _parser().parse(f"{_folded(start)} {end}", default, dayfirst=bool(numeric) and not month_first)
        for default in _WINTER_AND_SUMMER
    )
    # dateutil fills in what is missing, and swaps day and month if they fit no other way.
    if moment != other or (numeric and int(numeric[1]) != (moment.month if month_first else moment.day)):
        raise ValueError(start)
    offset = moment.utcoffset()
    return datetime.combine(moment, moment.time(), zone if offset is None else timezone(offset))


def _folded(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


@cache
def _parser() -> Any:
    from babel import Locale
    from dateutil import parser

    def names(kind: str, number: int) -> set[str]:
        forms = (getattr(Locale.parse(locale), kind)["format"] for locale in _LOCALES)
        return {form[width][number].rstrip(".").lower() for form in forms for width in ("wide", "abbreviated")}

    months = [names("months", number) for number in range(1, 13)]
    months[2] |= {"mär", "mrz"}  # As Excel writes it.
    days = {name for number in range(7) for name in names("days", number)}.difference(*months)

    class Words(parser.parserinfo):  # type: ignore[misc]
        MONTHS = tuple(map(tuple, months))
        WEEKDAYS = ()
        JUMP = (*parser.parserinfo.JUMP, *_FILLER_WORDS, *days)

    return parser.parser(Words())


@cache
def _named_zone(name: str) -> tzinfo | None:
    """The offset that a name such as `oez` or `mitteleuropäische sommerzeit` stands for. Raises ValueError."""
    if name in ("", "z", "utc", "gmt"):
        return UTC if name else None
    if "/" in name:
        return ZoneInfo(name.title())
    from babel import Locale
    from babel.core import get_global

    for locale in reversed(_LOCALES):
        names = Locale.parse(locale)
        if name == _folded(names.time_zones["Etc/UTC"]["long"]["standard"]):
            return UTC
        for region, lengths in names.meta_zones.items():
            for length, season in product(lengths.values(), ("standard", "daylight")):
                if name == _folded(length.get(season, "")):
                    zones = (ZoneInfo(key) for key, its in get_global("meta_zones").items() if its == region)
                    standard = mode(
                        min(zone.utcoffset(day) or timedelta() for day in _WINTER_AND_SUMMER) for zone in zones
                    )
                    return timezone(standard + timedelta(hours=season == "daylight"))
    raise ValueError(name)
