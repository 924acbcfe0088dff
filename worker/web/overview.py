"""The report, and what needs attention."""

from flask import Blueprint, redirect, render_template
from flask.typing import ResponseReturnValue

from db.versions import StoredVersion
from worker.service import segmenting
from worker.service.attention import needing_attention
from worker.service.reporting import service_report
from worker.web.site import chosen_contest, in_background, link, site, with_active_version

screen = Blueprint("overview", __name__)


@screen.get("/")
@with_active_version
def show(version: StoredVersion) -> ResponseReturnValue:
    name, contest = version.segmentation, chosen_contest()
    report, pending = in_background(("report", name, contest), lambda service: service_report(service, name, contest))
    attention = needing_attention(site.service, name, report)
    return render_template("overview.html", version=version, report=report, pending=pending, attention=attention)


@screen.post("/learn")
@with_active_version
def learn(version: StoredVersion) -> ResponseReturnValue:
    segmenting.rescore(site.service.database, version.segmentation)
    return redirect(link("overview.show"), 303)
