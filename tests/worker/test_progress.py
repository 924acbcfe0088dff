import sys

from worker import progress


def test_items_pass_silently_without_a_terminal(capsys):
    assert list(progress.track(range(3), "Reading")) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_bar_on_stderr_and_no_item_is_lost(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", -1)
    assert list(progress.track(range(5), "Reading [b]")) == [0, 1, 2, 3, 4]
    out, err = capsys.readouterr()
    assert out == ""
    assert "Reading [b]" in err
