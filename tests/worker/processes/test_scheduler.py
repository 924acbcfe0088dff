from datetime import datetime

import pytest

from tasks.settings import Settings
from textsim import InputError
from worker.processes.scheduler import next_run


def after(moment, cron):
    return next_run(Settings(rescore_cron=cron), datetime.fromisoformat(moment)).isoformat()


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 3 * * *", "2027-01-05T03:00:00+01:00"),
        ("0 3 * * 7", "2027-01-10T03:00:00+01:00"),
        ("0 3 * * sun", "2027-01-10T03:00:00+01:00"),
        ("0 3 1 * fri", "2027-01-08T03:00:00+01:00"),  # Either day field is enough.
        ("30 2 28 3 *", "2027-03-28T03:00:00+02:00"),  # That night has no 02:30.
    ],
)
def test_the_schedule_is_read_as_cron_reads_it(cron, expected):
    assert after("2027-01-04T12:00:00+00:00", cron) == expected


@pytest.mark.parametrize("cron", ["0 3 * *", "0 3 30 2 *", "61 * * * *"])
def test_a_schedule_that_never_comes_is_refused(cron):
    with pytest.raises(InputError, match="MILIEU_RESCORE_CRON"):
        after("2027-01-04T12:00:00+00:00", cron)
