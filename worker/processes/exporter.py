"""The Prometheus endpoint of a worker."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from redis import RedisError
from sqlalchemy.exc import SQLAlchemyError

from tasks.service import Service
from textsim import InputError
from worker.processes.health import Check, examine


class _Backlog(Collector):
    def __init__(self, service: Service) -> None:
        self._streams = service.streams

    def collect(self) -> Iterator[GaugeMetricFamily]:
        length = GaugeMetricFamily("milieu_backlog", "Messages not stored yet", labels=["stream"])
        age = GaugeMetricFamily("milieu_backlog_age_seconds", "Age of the oldest of them", labels=["stream"])
        try:
            for name, stream in self._streams.items():
                messages, oldest = stream.backlog()
                length.add_metric([name], messages)
                age.add_metric([name], oldest.total_seconds())
        except RedisError:
            return  # The counters are still worth having.
        yield from (length, age)


class _Health(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            checks = [*examine(self._service), Check("servers", "ok", "")]
        except (RedisError, SQLAlchemyError, InputError):
            checks = [Check("servers", "unhealthy", "")]
        health = GaugeMetricFamily("milieu_health", "0 for ok, 1 for a warning, 2 for unhealthy", labels=["check"])
        for check in checks:
            health.add_metric([check.check], ("ok", "warning", "unhealthy").index(check.state))
        yield health


def serve_metrics(service: Service, folder: str) -> None:
    registry = CollectorRegistry()
    MultiProcessCollector(registry, folder)  # type: ignore[no-untyped-call]
    registry.register(_Backlog(service))
    registry.register(_Health(service))
    port = service.settings.metrics_port or 0
    try:
        start_http_server(port, service.settings.metrics_host, registry)
    except OSError as error:
        raise InputError(f"cannot serve metrics on port {port}: {error.strerror}; change MILIEU_METRICS_PORT") from None
