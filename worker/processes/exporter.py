"""The Prometheus endpoint of a worker."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from redis import RedisError

from tasks.service import Service
from textsim import InputError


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


def serve_metrics(service: Service, folder: str) -> None:
    registry = CollectorRegistry()
    MultiProcessCollector(registry, folder)  # type: ignore[no-untyped-call]
    registry.register(_Backlog(service))
    port = service.settings.metrics_port or 0
    try:
        start_http_server(port, service.settings.metrics_host, registry)
    except OSError as error:
        raise InputError(f"cannot serve metrics on port {port}: {error.strerror}; change MILIEU_METRICS_PORT") from None
