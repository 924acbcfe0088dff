"""The service's settings, read from MILIEU_* environment variables."""

from datetime import timedelta
from pathlib import Path
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tasks import DEFAULT_TIMEZONE
from textsim import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MILIEU_", env_ignore_empty=True, frozen=True)

    database_url: str | None = Field(default=None, repr=False)
    redis_url: str | None = Field(default=None, repr=False)
    home: Path = Field(default_factory=lambda: Path.home() / ".local" / "share" / "milieu")
    timezone: ZoneInfo = ZoneInfo(DEFAULT_TIMEZONE)
    rescore_cron: str = "0 3 * * *"
    retention_days: int | None = Field(default=None, ge=1, le=36_500)
    batch_size: int = Field(default=1000, ge=1, le=10_000)
    takeover_seconds: float = Field(default=10, ge=1, le=600)
    webhook_timeout_seconds: float = Field(default=10, gt=0, le=60)
    metrics_port: int | None = Field(default=None, ge=1, le=65_535)
    metrics_host: str = "127.0.0.1"
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @model_validator(mode="after")
    def _both_servers_or_neither(self) -> Self:
        if (self.database_url is None) != (self.redis_url is None):
            raise ValueError("set both MILIEU_DATABASE_URL and MILIEU_REDIS_URL, or neither to use the local servers")
        return self

    @property
    def takeover(self) -> timedelta:
        """How long a worker may be silent before its messages and locks go to another."""
        return timedelta(seconds=self.takeover_seconds)


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = "".join(f"MILIEU_{str(field).upper()}: " for field in problem["loc"])
        raise InputError(name + problem["msg"].removeprefix("Value error, ")) from None
