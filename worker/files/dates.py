"""Dates as people and programs write them, and the zone of those that name none."""

import os
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from textsim.errors import InputError


def configured_zone(name: str | None = None) -> ZoneInfo:
    name = name or os.environ.get("MILIEU_TIMEZONE") or "Europe/Zurich"
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"unknown time zone {name!r}: set MILIEU_TIMEZONE to a name such as Europe/Zurich") from None


def wall_clock(moment: datetime, zone: tzinfo) -> datetime:
    """What a clock in `zone` shows, for spreadsheets, which know no zones."""
    return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
