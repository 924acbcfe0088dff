"""Editing keyword lists, and switching between their versions."""

from io import BytesIO
from itertools import groupby
from operator import attrgetter

from flask import Blueprint, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from textsim import Segmentation
from worker.service import editing, segmenting
from worker.service.editing import TypedMilieu
from worker.service.segmenting import ChangedMeanwhileError
from worker.web.site import catalogue, chosen_segmentation, in_background, link, site

screen = Blueprint("milieus", __name__, url_prefix="/milieus")
screen.add_app_template_filter(editing.join_list)

_EXAMPLES = 3


@screen.get("")
def show() -> ResponseReturnValue:
    name = chosen_segmentation()
    if name is None:
        return new()
    versions = segmenting.read_version_states(site.service.database, name)
    active = catalogue().segmentations[name]
    number = request.args.get("version", (active or versions[0]).number, type=int)
    base = editing.stored(site.service.database, name, number)
    return render_template("milieus.html", base=base, number=number, versions=versions, active=active)


@screen.get("/new")
def new() -> ResponseReturnValue:
    return render_template("milieus.html", base=editing.example(), number=None, versions=[], active=None)


@screen.post("/check")
def check() -> ResponseReturnValue:
    findings = sorted(editing.findings(site.service.database, _typed()[1]), key=attrgetter("milieu"))
    return render_template("findings.html", findings={k: list(g) for k, g in groupby(findings, attrgetter("milieu"))})


@screen.post("/try")
def try_sentence() -> ResponseReturnValue:
    typed, text = _typed()[1], request.form["sentence"]
    verdict, is_stored = editing.try_sentence(site.service.database, typed, text)
    return render_template("verdict.html", segmentation=typed, text=text, verdict=verdict, is_stored=is_stored)


@screen.post("/save")
def save() -> ResponseReturnValue:
    """`latest` is the last version that the editor knew of. `resolve` answers the news of a later one."""
    database, (base, typed) = site.service.database, _typed()
    resolve, _, told = request.form.get("resolve", "").partition(" ")
    latest = int(told) if told.isdecimal() else request.form.get("latest", 0, type=int)
    if resolve == "merge":
        typed = editing.merged(base, typed, editing.stored(database, typed.name, latest))
    try:
        build, _ = segmenting.apply(database, typed, draft="activate" not in request.form, latest=latest)
    except ChangedMeanwhileError as error:
        theirs = editing.changes(base, editing.stored(database, typed.name, error.number))
        return render_template("conflict.html", number=error.number, changes=theirs), 409
    return redirect(link("milieus.compare", segmentation=typed.name, version=build.version.number), 303)


@screen.get("/compare")
def compare() -> ResponseReturnValue:
    database, name, number = site.service.database, _named(), request.args.get("version", 0, type=int)
    other, active = editing.stored(database, name, number), catalogue().segmentations[name]
    [version] = (each for each in segmenting.read_version_states(database, name) if each.number == number)
    comparison, pending = None, version.is_building
    if active and version.state in ("draft", "earlier"):
        comparison, pending = in_background(
            ("diff", name, number, version.scoring_id),
            lambda service: segmenting.compare(service.database, name, number, _EXAMPLES),
        )
    changes = editing.changes(Segmentation.model_validate(active.definition), other) if active else []
    return render_template(
        "compare.html",
        other=other,
        version=version,
        active=active,
        changes=changes,
        comparison=comparison,
        pending=pending,
    )


@screen.post("/activate")
def activate() -> ResponseReturnValue:
    number, seen = request.form.get("version", 0, type=int), request.form.get("active", 0, type=int)
    segmenting.activate(site.service.database, _named(), number, active=seen)
    return redirect(link("milieus.compare", version=number), 303)


@screen.get("/download")
def download() -> ResponseReturnValue:
    version = editing.stored(site.service.database, _named(), request.args.get("version", type=int))
    file = BytesIO(editing.as_toml(version).encode())
    return send_file(file, "application/toml", as_attachment=True, download_name=f"{version.name}.toml")


def _named() -> str:
    return chosen_segmentation() or abort(404)


def _typed() -> tuple[Segmentation, Segmentation]:
    """The version that the form started from, and what the form makes of it."""
    form, number = request.form, request.form.get("base", type=int)
    base = editing.example() if number is None else editing.stored(site.service.database, form["name"], number)
    columns = (form.getlist(field) for field in ("was", "milieu", "keywords", "removed"))
    milieus = [
        TypedMilieu(was if number else "", name, words, bool(removed))
        for was, name, words, removed in zip(*columns, strict=False)
    ]
    settings = {field: form[field] for field in ("name", "language", "fallback", "contests", "hold")}
    return base, editing.edited(base, milieus, negation="negation" in form, **settings)
