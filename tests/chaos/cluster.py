"""Two workers, a scheduler and both servers, restarted when they die as an init system would, and their faults."""

import time
from contextlib import contextmanager, suppress

import psutil

from worker.processes.children import Child, stop
from worker.processes.worker import child_environment, module_command


class Cluster:
    def __init__(self, servers, environment, log, generator):
        self.servers, self.generator = servers, generator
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
