"""Setting up campaigns and following them."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, flash, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from db.versions import StoredVersion
from tasks.campaigns import rules_from, values_of
from textsim import InputError
from worker.files.writing import write_table
from worker.service import campaigns, deliveries
from worker.web.site import in_background, link, site, with_active_version

screen = Blueprint("campaigns", __name__, url_prefix="/campaigns")

_ACTIONS = {
    "pause": lambda database, name: campaigns.set_paused(database, name, True),
    "resume": lambda database, name: campaigns.set_paused(database, name, False),
    "cancel": campaigns.cancel,
    "retry": campaigns.retry,
}


@screen.get("")
@with_active_version
def show(version: StoredVersion) -> ResponseReturnValue:
    listed = [row for row in _listing().values() if row["segmentation"] == version.segmentation]
    return render_template("campaigns.html", version=version, campaigns=listed)


@screen.get("/new")
@with_active_version
def new(version: StoredVersion) -> ResponseReturnValue:
    webhooks = deliveries.known_webhooks(site.service.database, site.settings.webhooks)
    return render_template("new_campaign.html", version=version, webhooks=webhooks)


@screen.post("/new")
@with_active_version
def set_up(version: StoredVersion) -> ResponseReturnValue:
    """Shows the audience, and starts the campaign only when the same rules come back confirmed."""
    database, values = site.service.database, _typed(version)
    digest = sha256(repr(values).encode()).hexdigest()
    rules = rules_from(values | {"paused": "paused" in request.form}, site.service.settings.timezone)
    if rules.name in _listing():
        raise InputError(f"there is a campaign {rules.name!r} already; choose another name")
    if digest in (request.form.get("confirm"), request.form.get("paused")):
        flash(campaigns.apply(database, rules))
        site.background.outdate()
        return redirect(link("campaigns.follow", name=rules.name), 303)
    preview, pending = in_background(("audience", digest), lambda service: campaigns.preview(service.database, rules))
    page = render_template(
        "audience.html", version=version, rules=rules, preview=preview, pending=pending, digest=digest
    )
    return page, 202 if pending else 200


@screen.get("/follow")
def follow() -> ResponseReturnValue:
    database = site.service.database
    rules = campaigns.find(database, request.args["name"])
    return render_template(
        "campaign.html",
        rules=rules,
        values=values_of(rules, site.service.settings.timezone),
        campaign=_listing()[rules.name],
        triggers=deliveries.latest_triggers(database, rules.name),
    )


@screen.post("/change")
def change() -> ResponseReturnValue:
    action = _ACTIONS.get(request.form["action"]) or abort(400)
    flash(action(site.service.database, request.args["name"]))
    return redirect(link("campaigns.follow", name=request.args["name"]), 303)


@screen.get("/members")
def members() -> ResponseReturnValue:
    """Those who were triggered or, with `audience`, all who fit now."""
    database = site.service.database
    rules = campaigns.find(database, request.args["name"])
    kind, read = ("audience", campaigns.audience) if "audience" in request.args else ("triggered", deliveries.triggered)
    with read(database, rules) as (columns, rows):
        return _download(columns, rows, f"{rules.name}-{kind}.csv")


def _download(columns: Sequence[str], rows: Iterable[Sequence[object]], name: str) -> ResponseReturnValue:
    with TemporaryDirectory() as folder:
        path = Path(folder, "members.csv")
        write_table(columns, rows, "csv", path)
        file = path.open("rb")  # It stays readable once its folder is gone, and the response closes it.
    response = send_file(file, "text/csv", as_attachment=True, download_name=" ".join(name.split()))
    response.headers["Cache-Control"] = "no-store"
    return response


def _listing() -> dict[str, dict[str, object]]:
    columns, rows = campaigns.listing(site.service.database)
    return {row[0]: dict(zip(columns, row, strict=True)) for row in rows}


def _typed(version: StoredVersion) -> dict[str, object]:
    """The form as the keys of a campaign file. It names a webhook only by the id of a known one."""
    form = request.form
    if not form.getlist("milieus"):
        raise InputError("tick at least one milieu")
    values: dict[str, object] = {"segmentation": version.segmentation, "milieus": form.getlist("milieus")}
    values |= {"contests": form.getlist("contests") or ["*"], "backfill": "backfill" in form}
    values |= {key: form[key] for key in ("name", "start", "end", "by") if form.get(key)}
    values |= {
        key: form.get(key, type=float) for key in ("min_confidence", "holdout", "settle_minutes") if form.get(key)
    }
    if form.get("webhook"):
        webhook = deliveries.known_webhooks(site.service.database, site.settings.webhooks).get(form["webhook"])
        if webhook is None:
            raise InputError("choose one of the listed webhooks")
        values |= webhook.keys
    return values
