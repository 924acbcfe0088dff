"""How Celery uses Redis."""

import ssl

from celery import Celery

from tasks.settings import Settings

KEY_PREFIX = "milieu:celery:"
RESCORE_OUTDATED = "milieu.rescore_outdated"


def configure(app: Celery, settings: Settings) -> None:
    assert settings.redis_url
    app.conf.update(
        broker_url=settings.redis_url.replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host=", 1),
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if settings.redis_url.startswith("rediss:") else False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "global_keyprefix": KEY_PREFIX,
            "socket_timeout": 30,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
            "ack_emulation": False,  # A lost wake-up is sent again by the watcher; there is nothing to restore.
        },
        task_ignore_result=True,
        timezone=settings.timezone.key,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # Only silences a warning.
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=60,
    )
