"""Deciding one answer at a time."""

from typing import cast, get_args

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from db.versions import StoredVersion
from worker.service import reviewing
from worker.web.site import chosen_contest, in_background, site, with_active_version

screen = Blueprint("review", __name__, url_prefix="/review")

_AT_ONCE = 40  # The script shows them one by one, and fetches more before they run out.
_MOST_SKIPPED = 1_000
_KEYS = "123456789abcdefghijklmnopqrtvwxyz"  # Without s and u, which skip and undo.


@screen.get("")
@with_active_version
def show(version: StoredVersion) -> ResponseReturnValue:
    queue = cast(reviewing.Queue, request.args.get("queue", "teach"))
    if queue not in get_args(reviewing.Queue):
        abort(404)
    limit = _AT_ONCE + min(max(request.args.get("skipped", 0, type=int), 0), _MOST_SKIPPED)
    name, contest, upcoming, pending = version.segmentation, chosen_contest(), None, False
    if queue == "campaign":
        upcoming, pending = in_background(
            ("upcoming", name, contest),
            lambda service: reviewing.upcoming_answers(service.database, name, contest, _AT_ONCE + _MOST_SKIPPED),
        )
    answers, version = reviewing.review_queue(site.service.database, name, contest, queue, limit, upcoming or {})
    keys = dict(zip(version.milieus, _KEYS, strict=False)) | {version.fallback: "0"}
    return render_template("review.html", version=version, queue=queue, answers=answers, keys=keys, pending=pending)


@screen.post("/decide")
def decide() -> ResponseReturnValue:
    reviewing.review(site.service.database, request.form["key"], request.form["milieu"])
    site.background.outdate()
    return "", 204


@screen.post("/undo")
def undo() -> ResponseReturnValue:
    reviewing.undo_review(site.service.database, request.form["key"], request.form["milieu"])
    site.background.outdate()
    return "", 204
