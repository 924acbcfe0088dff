"""`milieu web`."""

from typing import Annotated

import typer


def web(
    host: Annotated[str | None, typer.Option(help="The address to listen on. By default only this machine.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65_535, help="By default 8420, or a free one.")] = None,
    url: Annotated[str | None, typer.Option(help="The address that people open, if it is not localhost.")] = None,
    webhook: Annotated[
        list[str] | None, typer.Option(help="A webhook that new campaigns may choose; repeat it for several.")
    ] = None,
    link: Annotated[bool, typer.Option("--link", help="Only print a new link that logs in.")] = False,
) -> None:
    """Serve the web page, on which a marketer reviews answers, edits milieus and runs campaigns."""
    from tasks.settings import read_settings
    from worker.processes.logs import log_as_json
    from worker.service.connect import connect
    from worker.web.server import login_link, serve
    from worker.web.settings import read_web_settings

    settings = read_web_settings(host=host, port=port, url=url, webhooks=webhook)
    if link:
        return print(login_link(settings, read_settings().home.expanduser()))
    with connect() as service:
        log_as_json("web", service.settings.log_level)
    serve(service, settings)
