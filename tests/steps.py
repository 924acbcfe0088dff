"""Driving the service step by step in the test's own process, with no worker running."""

from tasks.jobs import JobRunner
from tests.commands import milieu


def findings(status):
    return {row["check"]: row for row in milieu("status", "--format", "jsonl", status=status).rows}


def run_jobs(platform):
    runner = JobRunner(platform.service)
    while runner.run_next():
        pass


def refuse_with(platform, table, error):
    platform.sql(f"""CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE {error}; END';
        CREATE OR REPLACE TRIGGER refuse BEFORE INSERT ON store.{table} EXECUTE FUNCTION refuse()""")
