"""Where the web page listens, and the secret that opens it."""

import secrets
from functools import cached_property
from hashlib import scrypt
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from filelock import FileLock
from itsdangerous import BadData, URLSafeTimedSerializer
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tasks.campaigns import CampaignFile
from textsim import InputError
from textsim.files import validated

DEFAULT_PORT = 8420
MIN_SECRET_LENGTH = 16
LINK_SECONDS = 24 * 3600
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EVERY_ADDRESS = ("0.0.0.0", "::")


class WebSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MILIEU_WEB_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=1, le=65_535)
    url: str | None = None
    secret: str | None = Field(default=None, min_length=MIN_SECRET_LENGTH, repr=False)
    webhooks: Annotated[list[str], NoDecode] = Field(default=[], repr=False)

    @field_validator("url")
    @classmethod
    def _whole_site(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.query:
            raise ValueError("write an address without a path, such as https://milieu.example.org")
        return f"{parts.scheme}://{parts.netloc}"

    @field_validator("webhooks", mode="before")
    @classmethod
    def _separated_by_spaces(cls, value: object) -> object:
        return value.split() if isinstance(value, str) else value

    @field_validator("webhooks")
    @classmethod
    def _fit_for_a_campaign(cls, urls: list[str]) -> list[str]:
        for url in urls:
            validated({"name": "-", "segmentation": "-", "milieus": ["-"], "webhook": url}, CampaignFile, "an address")
        return urls

    @property
    def host_names(self) -> set[str]:
        """What a request's Host header may say. Any other name could belong to a page that rebinds its DNS."""
        return {*_LOOPBACK, self.host, urlsplit(self.url or "").hostname or self.host} - set(_EVERY_ADDRESS)

    def address(self, port: int) -> str:
        host = "localhost" if self.host in _EVERY_ADDRESS else f"[{self.host}]" if ":" in self.host else self.host
        return self.url or f"http://{host}:{port}"


def read_web_settings(**options: object) -> WebSettings:
    """Options that are given win over the environment."""
    try:
        return WebSettings(**{name: value for name, value in options.items() if value})  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"MILIEU_WEB_{str(problem['loc'][0]).upper()}: {cause}") from None


class Secret:
    """The one that is set, or else one that is generated once and kept in the home folder."""

    def __init__(self, settings: WebSettings, home: Path) -> None:
        self._text = settings.secret or _stored_secret(home / "web-secret")

    @cached_property
    def signing_key(self) -> bytes:
        """Anyone gets a signed cookie from the login page. A slow hash keeps them from testing guesses against it."""
        return scrypt(self._text.encode(), salt=b"milieu web", n=2**14, r=8, p=1)

    def matches(self, typed: str) -> bool:
        return secrets.compare_digest(typed.strip().encode(), self._text.strip().encode())

    def login_link(self, address: str) -> str:
        """Links end up in logs and browser histories, so they expire and do not hold the secret."""
        return f"{address}/login?key={self._links.dumps('')}"

    def accepts_link(self, key: str) -> bool:
        try:
            self._links.loads(key, max_age=LINK_SECONDS)
        except BadData:
            return False
        return True

    @property
    def _links(self) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(self.signing_key, salt="login")


def _stored_secret(path: Path) -> str:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            path.touch(mode=0o600)
            if len(path.read_text().strip()) < MIN_SECRET_LENGTH:
                path.write_text(secrets.token_urlsafe(24) + "\n")
            return path.read_text().strip()
    except OSError as error:
        raise InputError(f"cannot keep a secret in {path}: {error.strerror}; set MILIEU_WEB_SECRET") from None
