import re
import socket
import stat

import pytest

from tests.commands import milieu
from tests.worker.web.conftest import SECRET, log_in, token
from worker.web import guards, settings
from worker.web.settings import Secret, WebSettings


def routes(client, method):
    rules = client.application.url_map.iter_rules()
    return [r.rule.replace("<path:filename>", "page.js") for r in rules if method in r.methods and r.rule != "/login"]


def test_nothing_but_the_login_is_served_without_the_secret(new_client):
    client = new_client()
    assert {"/", "/style.css", "/static/page.js", "/campaigns/members"} <= set(routes(client, "GET"))
    for path in [*routes(client, "GET"), "/no-such-page"]:
        assert client.get(path).location == "/login", path
    for path in routes(client, "POST"):
        assert client.post(path, data={"csrf_token": token(client)}).status_code == 401, path
    assert log_in(client, "").status_code == log_in(client, "ä" + SECRET).status_code == 403
    assert log_in(client).location == "/"
    assert client.get("/").status_code == 200
    client.post("/logout", data={"csrf_token": token(client, "/")})
    assert client.get("/").status_code == 302


def test_nothing_is_posted_without_the_token_of_this_session(new_client):
    client, other = new_client(), new_client()
    assert client.post("/login", data={"secret": SECRET}).status_code == 400
    log_in(client)
    for path in routes(client, "POST"):
        for data in ({}, {"csrf_token": token(other)}):
            assert "CSRF" in client.post(path, data=data).text, path


def test_wrong_secrets_are_limited_and_a_link_still_logs_in(new_client, tmp_path, monkeypatch):
    client = new_client()
    assert [log_in(client, "wrong").status_code for _ in range(6)] == [403] * 5 + [429]
    assert log_in(client).status_code == 429
    assert client.get(Secret(WebSettings(secret=SECRET), tmp_path).login_link("")).location == "/"
    client.delete_cookie("milieu-8420")
    monkeypatch.setattr(guards, "ATTEMPT_SECONDS", 0)
    assert log_in(client).location == "/"


def test_a_link_expires_and_belongs_to_its_secret(new_client, tmp_path, monkeypatch):
    own, other = (Secret(WebSettings(secret=text), tmp_path).login_link("") for text in (SECRET, SECRET + "2"))
    assert [new_client().get(link).status_code for link in (own, other, own[:-3], "/login?key=")] == [
        303,
        403,
        403,
        403,
    ]
    monkeypatch.setattr(settings, "LINK_SECONDS", -1)
    assert new_client().get(own).status_code == 403


def test_only_known_host_names_are_answered(new_client):
    def status(client, host):
        return client.get("/login", headers={"Host": host}).status_code

    names = ("localhost:8420", "127.0.0.1", "[::1]:8420", "milieu.example.org", "localhost.example.org", "0.0.0.0")
    local, public = new_client(host="0.0.0.0"), new_client(url="https://milieu.example.org/")
    assert [status(local, name) for name in names] == [200, 200, 200, 400, 400, 400]
    assert status(public, "milieu.example.org") == 200
    assert re.search(
        "Secure.*HttpOnly.*SameSite=Lax", new_client(url="https://a.example").get("/login").headers["Set-Cookie"]
    )


def test_every_page_forbids_inline_code_and_framing_and_needs_none(client, marketed):
    for path in ("/", "/review", "/milieus", "/campaigns", "/campaigns/new", "/no-such-page"):
        page = client.get(path)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert page.headers["Cache-Control"] == "no-store"
        assert not re.search(r"<style|style=|<script>| on[a-z]+=|(src|href)=\"(?![/#])", page.text), path


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/?segmentation=nope", 422),
        ("/?contest=nope", 422),
        ("/?contest=%00", 400),
        ("/review?queue=nope", 404),
        ("/review?skipped=-99999999999999999999", 200),
        ("/milieus?version=99999999999999999999", 422),
        ("/milieus/compare?version=x", 422),
        ("/campaigns/follow", 400),
        ("/campaigns/members?name=nope", 422),
    ],
)
def test_a_wrong_address_gets_a_message(client, platform, path, status):
    platform.apply()
    assert client.get(path).status_code == status


def test_the_generated_secret_is_private_kept_and_not_in_the_link(tmp_path):
    link = milieu("web", "--link").out.strip()
    file = tmp_path / "home" / "web-secret"
    assert link.startswith("http://127.0.0.1:8420/login?key=")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert file.read_text().strip() not in link
    assert Secret(WebSettings(), file.parent).accepts_link(link.partition("=")[2])
    assert not Secret(WebSettings(), tmp_path / "other").accepts_link(link.partition("=")[2])


def test_wrong_settings_get_one_line(idle, monkeypatch):
    assert "without a path" in milieu("web", "--url", "https://example.org/milieu", status=2).err
    assert "use https" in milieu("web", "--webhook", "http://example.org/hook", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in milieu("web", "--port", taken.getsockname()[1], status=2).err
    monkeypatch.setenv("MILIEU_WEB_SECRET", "short")
    assert "MILIEU_WEB_SECRET: String should have at least 16" in milieu("web", status=2).err
