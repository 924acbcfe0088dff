"""Two workers, a scheduler and both servers, restarted when they die as an init system would, and their faults."""

import time
from contextlib import closing, contextmanager, suppress

import psutil
import psycopg2

from tests.platform import free_port
from worker.processes.children import Child, stop
from worker.processes.worker import child_environment, module_command


class Cluster:
    def __init__(self, servers, platform, environment, log, generator):
        self.servers, self.platform, self.generator = servers, platform, generator
        options = {"env": child_environment(servers.service.settings) | environment, "stderr": log}
        command = module_command("worker", "worker", "--concurrency", "1")
        self.workers = [Child(name="worker", command=command, options=options) for _ in range(2)]
        self.scheduler = Child(name="scheduler", command=module_command("worker", "scheduler"), options=options)
        self.faults = [
            self.kill_intake_process,
            self.kill_postgres,
            self.kill_worker,
            self.kill_redis,
            self.freeze_worker,
            self.kill_job_process,
            self.kill_scheduler,
            self.fill_redis,
            self.demote_postgres,
            self.demote_redis,
        ]

    @contextmanager
    def running(self):
        for child in (*self.workers, self.scheduler):
            child.start()
        try:
            yield self
        finally:
            stop([*self.workers, self.scheduler])

    def wait(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(min(seconds, 0.3))
            for child in (self.servers.postgres, self.servers.redis, *self.workers, self.scheduler):
                if child.process.poll() is not None:
                    child.start()

    def kill_intake_process(self):
        self._pool_process("intake").kill()

    def kill_job_process(self):
        self._pool_process("jobs").kill()

    def kill_worker(self):
        self.generator.choice(self.workers).process.kill()

    def kill_scheduler(self):
        self.scheduler.process.kill()

    def kill_redis(self):
        self.servers.redis.process.kill()

    def kill_postgres(self):
        postmaster = psutil.Process(self.servers.postgres.process.pid)
        _each([postmaster, *postmaster.children()], psutil.Process.kill)

    def freeze_worker(self):
        worker = self._pool_process("intake").parent().parent()
        processes = [worker, *worker.children(recursive=True)]
        _each(processes, psutil.Process.suspend)
        try:
            self.wait(2 * self.servers.service.settings.takeover_seconds + 2)  # Past the lease of a job.
        finally:
            _each(processes, psutil.Process.resume)

    def fill_redis(self):
        """Redis stays full until the workers, one of them new, have drained what it holds."""
        redis, stream = self.platform.service.redis, self.platform.service.answers
        redis.config_set("maxmemory", 1)
        self.kill_worker()
        for _ in range(400):
            self.wait(0.3)
            if not stream.backlog()[0]:
                redis.config_set("maxmemory", 0)
                return
        raise AssertionError("the workers do not drain a full Redis")

    def demote_postgres(self):
        """For a while, new sessions are read-only. As on a standby, they stay so after the primary is back."""
        with closing(psycopg2.connect(self.platform.service.settings.database_url)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute("ALTER DATABASE postgres SET default_transaction_read_only = on")
            cursor.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'milieu'")
            self.wait(2 * self.servers.service.settings.takeover_seconds)
            cursor.execute("ALTER DATABASE postgres RESET default_transaction_read_only")

    def demote_redis(self):
        self.platform.service.redis.replicaof("127.0.0.1", free_port())
        self.wait(self.servers.service.settings.takeover_seconds)
        self.platform.service.redis.replicaof("NO", "ONE")

    def _pool_process(self, pool):
        for _ in range(200):
            with suppress(psutil.Error):
                worker = psutil.Process(self.generator.choice(self.workers).process.pid)
                for process in (grandchild for child in worker.children() for grandchild in child.children()):
                    if pool in process.cmdline():
                        return process
            self.wait(0.3)
        raise AssertionError(f"no worker has a process in its {pool} pool")


def _each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)
