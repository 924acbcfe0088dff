"""The commands of docker-compose.yml, run without Docker against servers that are started apart from them."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import yaml
from redis import RedisError

from tests.patient import patient_service
from tests.platform import Platform, eventually, free_port, running, start
from worker.local.programs import server_programs
from worker.local.servers import POSTGRES_SETTINGS

FILE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = yaml.safe_load(re.sub(r"\$\{\w+:\?[^}]*\}", "secret", FILE.read_text()))["services"]


def test_ports_are_on_loopback_no_password_has_a_default_and_postgres_is_set_like_the_local_one():
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service.get("ports", []))
    assert set(re.findall(r"\$\{\w*PASSWORD(..)", FILE.read_text())) == {":?"}
    assert SERVICES["postgres"]["command"][1:] == [f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()]


def test_the_composed_commands_make_a_healthy_service(new_service, vectors_file, tmp_path, monkeypatch):
    port = free_port()
    settings = new_service(template="template0").settings
    changes = {
        "redis_url": SERVICES["worker"]["environment"]["MILIEU_REDIS_URL"].replace("redis:6379", f"127.0.0.1:{port}"),
        "database_url": settings.database_url.replace("postgresql://", "postgres://"),
    }
    service = patient_service(settings.model_copy(update=changes))
    platform = Platform(service, vectors_file, tmp_path).named_in(monkeypatch)
    program, *options = SERVICES["redis"]["command"]
    command = [server_programs() / program, *options, "--bind", "127.0.0.1", "--port", str(port)]

    def answers():
        with suppress(RedisError):
            return service.redis.ping()

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as redis:
        try:
            eventually(answers)
            health_check = SERVICES["worker"]["healthcheck"]["test"][2:]
            assert start(*SERVICES["migrate"]["command"]).returncode == 0
            assert start(*health_check).returncode == 1
            with running(service, *SERVICES["worker"]["command"]), running(service, *SERVICES["scheduler"]["command"]):
                platform.apply()
                platform.publish(platform.answer(1, "Party"))
                assert platform.answers()["1"].milieu == "hedonists"
                eventually(lambda: start(*health_check).returncode == 0)
            web_port = str(free_port())
            web, (_, _, *probe) = (
                [part.replace("8420", web_port).replace("0.0.0.0", "127.0.0.1") for part in parts]
                for parts in (SERVICES["web"]["command"], SERVICES["web"]["healthcheck"]["test"])
            )
            with running(service, *web):
                eventually(lambda: subprocess.run([sys.executable, *probe], capture_output=True).returncode == 0)
        finally:
            redis.kill()
