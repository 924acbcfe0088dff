"""A campaign's TOML file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, StrictBool, field_validator

from db.campaigns import CampaignRules
from db.connection import like_patterns
from textsim import InputError
from textsim.files import read_model, validated

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class CampaignFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    name: Name
    segmentation: Name
    milieus: list[Name] = Field(min_length=1)
    contests: list[Name] = Field(default=["*"], min_length=1)
    min_margin: float | None = Field(default=None, ge=0)
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    holdout: float = Field(default=0, ge=0, lt=1)
    start: datetime | date | None = None
    end: datetime | date | None = None
    by: Literal["member", "answer"] = "member"
    backfill: StrictBool = False
    trigger_on_rescoring: StrictBool = False
    settle_minutes: float = Field(default=60, ge=0, le=525_600)
    paused: StrictBool = False
    webhook: str | None = None
    secret_variable: str = Field(default="MILIEU_WEBHOOK_SECRET", pattern=r"^MILIEU_WEBHOOK_SECRET[A-Z0-9_]*$")

    @field_validator("start", "end", mode="plain")
    @classmethod
    def _as_written(cls, value: object) -> date:
        """A day stays a day, in quotes too, because `end` includes it."""
        if isinstance(value, date):
            return value
        for kind in (date, datetime):
            with suppress(ValueError):
                return kind.fromisoformat(str(value))
        raise ValueError("write a date as 2027-01-31, or 2027-01-31T18:00:00")

    @field_validator("webhook")
    @classmethod
    def _safe_to_call(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not _is_plain(url):
            raise ValueError("write a URL such as https://example.org/hooks/milieu")
        if parts.username or parts.password:
            raise ValueError("leave the credentials out; calls are signed with the secret from the environment")
        if parts.scheme == "http" and not _is_internal(parts.hostname):
            raise ValueError("use https, since the calls name members")
        return url


def _is_plain(url: str) -> bool:
    return url.isascii() and url.isprintable() and " " not in url


def _is_internal(host: str) -> bool:
    try:
        return ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".internal", ".local", ".svc"))


def _instant(written: date | None, zone: ZoneInfo, whole_day: bool) -> datetime | None:
    if isinstance(written, datetime):
        return written if written.tzinfo else written.replace(tzinfo=zone)
    return None if written is None else datetime.combine(written, time.max if whole_day else time.min, zone)


def read_campaign_file(path: Path, zone: ZoneInfo) -> CampaignRules:
    return _rules(read_model(path, CampaignFile), zone, path)


def rules_from(values: Mapping[str, object], zone: ZoneInfo) -> CampaignRules:
    """The rules that a file with these keys would give."""
    return _rules(validated(values, CampaignFile, "the campaign"), zone, "the campaign")


def values_of(rules: CampaignRules, zone: ZoneInfo) -> dict[str, object]:
    """The keys of a file that would give these rules."""

    def written(instant: datetime | None, whole_day: bool) -> date | None:
        local = instant and instant.astimezone(zone)
        return local.date() if local and _instant(local.date(), zone, whole_day) == instant else local

    values = {key: getattr(rules, key) for key in CampaignFile.model_fields if hasattr(rules, key)} | {
        "contests": [re.sub(r"\\.|[%_]", _as_glob, pattern) for pattern in rules.contest_patterns],
        "start": written(rules.starts_at, whole_day=False),
        "end": written(rules.ends_at, whole_day=True),
        "by": "member" if rules.by_member else "answer",
        "settle_minutes": rules.settling / timedelta(minutes=1),
    }
    return {key: value for key, value in values.items() if value is not None}


def _as_glob(special: re.Match[str]) -> str:
    return {"%": "*", "_": "?"}.get(special[0], special[0][1:])


def _rules(file: CampaignFile, zone: ZoneInfo, source: object) -> CampaignRules:
    starts_at, ends_at = _instant(file.start, zone, whole_day=False), _instant(file.end, zone, whole_day=True)
    if starts_at and ends_at and ends_at <= starts_at:
        raise InputError(f"{source}: end must be after start")
    return CampaignRules(
        name=file.name,
        segmentation=file.segmentation,
        milieus=file.milieus,
        contest_patterns=like_patterns(file.contests),
        min_margin=file.min_margin,
        min_confidence=file.min_confidence,
        holdout=file.holdout,
        starts_at=starts_at,
        ends_at=ends_at,
        by_member=file.by == "member",
        backfill=file.backfill,
        trigger_on_rescoring=file.trigger_on_rescoring,
        settling=timedelta(minutes=file.settle_minutes),
        paused=file.paused,
        webhook=file.webhook,
        secret_variable=file.secret_variable,
    )
