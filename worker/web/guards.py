"""Who may see the page, and what a browser may do with it."""

import secrets
import threading
import time
from collections import deque
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Flask, Response, abort, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect

from worker.web.site import is_fetch, site

MAX_ATTEMPTS = 5
ATTEMPT_SECONDS = 60

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src {styles}; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class Attempts:
    """The last wrong secrets from anywhere. Behind a proxy, all come from one address; a link still logs in."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=MAX_ATTEMPTS)
        self._lock = threading.Lock()

    def check(self, typed: str) -> bool | None:
        """Whether it is the secret; None after too many wrong ones."""
        with self._lock:
            if len(self._times) == MAX_ATTEMPTS and self._times[0] > time.monotonic() - ATTEMPT_SECONDS:
                return None
            if site.secret.matches(typed):
                return True
            self._times.append(time.monotonic())
            return False


def guard(app: Flask, port: int, is_https: bool) -> None:
    app.config.update(
        SESSION_COOKIE_NAME=f"milieu-{port}",  # Browsers share cookies between the ports of a host.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=is_https,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=7),
        WTF_CSRF_TIME_LIMIT=None,  # The token ends with the session, so an edit may take hours.
    )
    app.before_request(_admit)
    CSRFProtect(app)
    app.after_request(_restrict)
    app.extensions["attempts"] = Attempts()
    app.add_url_rule("/login", "login", _login, methods=["GET", "POST"])
    app.add_url_rule("/logout", "logout", _logout, methods=["POST"])


def is_logged_in() -> bool:
    return session.get("logged_in") is True


def login_page(problem: str | None, status: int) -> ResponseReturnValue:
    """It brings its own style, since nothing else is served before the login."""
    g.nonce = secrets.token_urlsafe()
    return render_template("login.html", problem=problem), status


def _admit() -> ResponseReturnValue | None:
    try:
        host = urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        host = None
    if host not in site.settings.host_names:
        return Response(
            "This page is not served under this name. Set MILIEU_WEB_URL to it.\n", 400, mimetype="text/plain"
        )
    if request.endpoint != "login" and not is_logged_in():
        if is_fetch() or request.method != "GET":
            return render_template(
                "problem.html", problem="You are logged out. Log in in a new tab, then come back and try again"
            ), 401
        return redirect(url_for("login"))
    if any("\0" in value for _, value in request.values.items(multi=True)):
        abort(400, "the text has a NUL character; remove it")
    return None


def _restrict(response: Response) -> Response:
    styles = f"'nonce-{g.nonce}'" if "nonce" in g else "'self'"
    response.headers["Content-Security-Policy"] = _POLICY.format(styles=styles)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _login() -> ResponseReturnValue:
    if request.method == "POST":
        is_right = current_app.extensions["attempts"].check(request.form.get("secret", ""))
        if is_right is None:
            return login_page("Too many wrong attempts. Wait a minute, or use a link.", 429)
        if not is_right:
            return login_page("That is not the secret.", 403)
    elif not is_logged_in():
        if "key" not in request.args:
            return login_page(None, 200)
        if not site.secret.accepts_link(request.args["key"]):
            return login_page("This link has expired or is incomplete.", 403)
    if not is_logged_in():
        session.clear()
        session.permanent = session["logged_in"] = True
    return redirect(url_for("overview.show"), 303)


def _logout() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("login"), 303)
