from types import SimpleNamespace

from worker.processes import children


def test_a_child_that_keeps_dying_is_restarted_ever_later_until_it_has_run_well(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(children, "time", SimpleNamespace(monotonic=lambda: clock.now))
    child = children.Child(name="false", command=["false"])
    child.start()

    def pause_before_restart():
        ended, since = child.process, clock.now
        ended.wait()
        while child.restart_if_ended() or child.process is ended:
            clock.now += 1
        return clock.now - since

    assert [pause_before_restart() for _ in range(8)] == [0, 1, 2, 4, 8, 16, 30, 30]
    clock.now += 60
    assert [pause_before_restart() for _ in range(2)] == [0, 1]
    child.process.wait()
