"""A campaign's TOML file."""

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
from textsim.files import read_model

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class CampaignFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    name: Name
    segmentation: Name
    milieus: list[Name] = Field(min_length=1)
    contests: list[Name] = Field(default=["*"], min_length=1)
    min_margin: float | None = Field(default=None, ge=0)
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
    file = read_model(path, CampaignFile)
    starts_at, ends_at = _instant(file.start, zone, whole_day=False), _instant(file.end, zone, whole_day=True)
    if starts_at and ends_at and ends_at <= starts_at:
        raise InputError(f"{path}: end must be after start")
    return CampaignRules(
        name=file.name,
        segmentation=file.segmentation,
        milieus=file.milieus,
        contest_patterns=like_patterns(file.contests),
        min_margin=file.min_margin,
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
