import re

import pytest

from tests.platform import eventually, free_port, running
from tests.worker.web.browser import Browser, firefox
from worker.web.app import create_app
from worker.web.settings import Secret, WebSettings

SECRET = "a secret for the tests only"


@pytest.fixture(scope="session")
def _browser(_service_with_worker, tmp_path_factory):
    """Logged in by the link that a real `milieu web` has printed."""
    folder, port = tmp_path_factory.mktemp("web"), free_port()
    log, home = folder / "log", {"MILIEU_HOME": str(folder / "home")}
    with (
        running(_service_with_worker[0], "web", "--port", str(port), log=log, environment=home),
        firefox(folder) as driver,
    ):
        driver.get(eventually(lambda: re.search(r"http://\S+\n", log.read_text()))[0])
        yield Browser(driver, f"http://127.0.0.1:{port}", folder)
    assert '"ERROR"' not in log.read_text()


@pytest.fixture
def browser(_browser, platform):
    yield _browser
    _browser.driver.get("about:blank")  # A page that refreshes itself would disturb the next test.


@pytest.fixture
def new_client(platform, tmp_path):
    """Makes an HTTP client for an application of its own."""

    def make(**settings):
        settings = WebSettings(**{"secret": SECRET} | settings)
        return create_app(platform.service, settings, Secret(settings, tmp_path), 8420).test_client()

    return make


def token(client, path="/login"):
    return re.search(r'csrf.token" \w+="([^"]+)"', client.get(path).text)[1]


def log_in(client, secret=SECRET):
    return client.post("/login", data={"secret": secret, "csrf_token": token(client)})


@pytest.fixture
def client(new_client):
    """Logged in, and sending what the page's script sends."""
    client = new_client(webhooks=["https://hooks.example.org/private-token"])
    log_in(client)
    client.environ_base |= {"HTTP_X_CSRFTOKEN": token(client, "/"), "HTTP_X_REQUESTED_WITH": "fetch"}
    return client
