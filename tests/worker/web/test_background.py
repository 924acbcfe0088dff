import threading

import pytest

from tests.platform import eventually
from worker.web import background
from worker.web.background import Background


def test_a_quick_result_is_always_new_and_an_error_is_not_kept(monkeypatch):
    monkeypatch.setattr(background, "WAIT_SECONDS", 60)
    results = Background()
    assert [results.get("key", lambda n=n: n) for n in range(3)] == [(0, False), (1, False), (2, False)]
    with pytest.raises(ZeroDivisionError):
        results.get("key", lambda: 1 / 0)
    assert results.get("key", lambda: 3) == (3, False)


def test_a_slow_result_is_computed_once_and_shown_while_the_next_is_in_work(monkeypatch):
    monkeypatch.setattr(background, "WAIT_SECONDS", 0)
    monkeypatch.setattr(background, "_REUSE", 600)
    results, may_end, runs = Background(), threading.Semaphore(0), []

    def slow():
        may_end.acquire()
        runs.append(None)
        return len(runs)

    assert results.get("key", slow) == results.get("key", slow) == (None, True)
    may_end.release()
    eventually(lambda: results.get("key", slow) == (1, False))
    results.outdate()
    assert results.get("key", slow) == (1, True)
    results.outdate()  # While it runs: the result is shown all the same, and then computed again.
    may_end.release()
    eventually(lambda: results.get("key", slow) == (2, False))
    assert results.get("key", slow) == (2, True)
    may_end.release()
