"""The application: its screens, its style and how it reports a mistake."""

import logging
from datetime import datetime

from flask import Flask, Response, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader
from redis import RedisError
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException

from db.errors import RefusedError
from tasks.service import Service
from textsim import InputError
from worker.report.page import prepare_templates, styles
from worker.web import campaigns, milieus, overview, review
from worker.web.guards import guard, is_logged_in, login_page
from worker.web.settings import Secret, WebSettings
from worker.web.site import Site, catalogue, chosen_segmentation, is_fetch, link, site

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 4_000_000


def create_app(service: Service, settings: WebSettings, secret: Secret, port: int) -> Flask:
    app = Flask(__name__)
    app.secret_key = secret.signing_key
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES)
    app.extensions["site"] = Site(service, settings, secret)
    guard(app, port, is_https=settings.address(port).startswith("https:"))
    for screen in (overview, review, milieus, campaigns):
        app.register_blueprint(screen.screen)
    app.add_url_rule("/style.css", "style", _style)
    app.after_request(_redirect_by_script)
    app.register_error_handler(Exception, _explain)

    templates = app.jinja_env
    templates.loader = ChoiceLoader([PackageLoader("worker.web"), PackageLoader("worker.report")])
    prepare_templates(templates)
    templates.globals |= {"link": link, "styles": styles}
    templates.globals |= {"catalogue": catalogue, "chosen_segmentation": chosen_segmentation}
    templates.filters["moment"] = _moment
    return app


def _style() -> ResponseReturnValue:
    response = Response(render_template("web.css"), mimetype="text/css", headers={"Cache-Control": "no-cache"})
    response.add_etag()
    return response.make_conditional(request)


def _redirect_by_script(response: Response) -> Response:
    """`fetch` would follow a redirect itself, and use up the next page's flashed message."""
    if is_fetch() and response.status_code == 303:
        response.status_code, response.headers["X-Location"] = 204, response.headers.pop("Location")
    return response


def _moment(instant: datetime) -> str:
    local = instant.astimezone(site.service.settings.timezone)
    return f"{local.day} {local:%b %Y, %H:%M}"


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, InputError | RefusedError):
        problem, status = str(error), 422
    elif isinstance(error, HTTPException):
        problem, status = str(error.description), error.code or 400
    elif isinstance(error, SQLAlchemyError | RedisError):
        log.warning("a server did not answer", exc_info=error)
        problem, status = "The database or the queue did not answer. Try again in a moment", 503
    else:
        log.error("a request failed", exc_info=error)
        problem, status = "Something went wrong. The log of `milieu web` says where", 500
    if not is_logged_in():
        return login_page("That did not work. Please try again.", status)
    return render_template("problem.html" if is_fetch() else "error.html", problem=problem), status
