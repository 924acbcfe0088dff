"""The whole service on this machine: servers, migrations, a worker, the scheduler and the web page."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from migrations import upgrade
from tasks.queue.client import check_server
from tasks.service import Service
from tasks.settings import Settings
from worker.local.servers import local_servers
from worker.processes.children import Child, stop
from worker.processes.scheduler import next_run
from worker.processes.worker import child_environment, module_command, running_pools


@contextmanager
def whole_service(
    settings: Settings, concurrency: int | None, commands: Sequence[str]
) -> Iterator[tuple[Service, list[Child]]]:
    """Run a worker, and these `milieu` commands beside it, on the configured servers or else the local ones."""
    with ExitStack() as stack:
        if settings.database_url:
            service, children = Service(settings), []
        else:
            servers = stack.enter_context(local_servers(settings))
            service, children = servers.service, [servers.postgres, servers.redis]
        next_run(settings, datetime.now(UTC))  # A bad cron line is reported here, not by a child that keeps dying.
        check_server(service.redis)
        with service.database.transaction() as connection:
            upgrade(connection)
        children += stack.enter_context(running_pools(service, concurrency))
        options = {"env": child_environment(service.settings)}
        for name in commands:
            children.append(child := Child(name=name, command=module_command("worker", name), options=options))
            child.start()
            stack.callback(stop, [child])
        yield service, children
