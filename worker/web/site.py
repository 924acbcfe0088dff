"""What all screens share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import cast

from flask import current_app, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.local import LocalProxy

from db.errors import RefusedError
from db.versions import StoredVersion
from tasks.service import Service
from worker.service.segmenting import Catalogue, read_catalogue
from worker.web.background import Background, Result, Value
from worker.web.settings import Secret, WebSettings


@dataclass(frozen=True)
class Site:
    service: Service
    settings: WebSettings
    secret: Secret
    background: Background = field(default_factory=Background)


site = cast(Site, LocalProxy(lambda: current_app.extensions["site"]))


def catalogue() -> Catalogue:
    if "catalogue" not in g:
        g.catalogue = read_catalogue(site.service.database)
    return cast(Catalogue, g.catalogue)


def chosen_segmentation() -> str | None:
    """The one that the request names, or else the first. None if there is none."""
    name, known = request.args.get("segmentation"), catalogue().segmentations
    if name and name not in known:
        raise RefusedError(f"there is no segmentation {name!r}")
    return name or next(iter(known), None)


def chosen_contest() -> str | None:
    return request.args.get("contest") or None


def link(endpoint: str, **values: str | int | None) -> str:
    """An address that keeps the chosen segmentation."""
    return url_for(endpoint, **{"segmentation": request.args.get("segmentation"), **values})  # type: ignore[arg-type]


def with_active_version(view: Callable[[StoredVersion], ResponseReturnValue]) -> Callable[[], ResponseReturnValue]:
    """For a screen that needs scored answers. Until there are some, it says what to do first."""

    @wraps(view)
    def checked() -> ResponseReturnValue:
        name = chosen_segmentation()
        version = catalogue().segmentations.get(name or "")
        return view(version) if version else render_template("start.html", name=name)

    return checked


def in_background(key: Hashable, compute: Callable[[Service], Value]) -> Result[Value]:
    """After a switch or an erasure no earlier result is shown, since it may quote an erased answer."""
    service = site.service
    return site.background.get((key, catalogue().epoch), lambda: compute(service))


def is_fetch() -> bool:
    """Whether the page's script asks, and wants a part of a page."""
    return request.headers.get("X-Requested-With") == "fetch"
