import io
from zipfile import ZipFile, is_zipfile

from tests.commands import milieu
from tests.platform import varied_texts


def readable(value):
    """A stored value as text. Bytes are decoded, and archives, such as what was fitted, are unpacked first."""
    if isinstance(value, list):
        return " ".join(map(readable, value))
    if not isinstance(value, bytes | memoryview):
        return str(value)
    if is_zipfile(file := io.BytesIO(value)):
        with ZipFile(file) as archive:
            return readable([archive.read(name) for name in archive.namelist()])
    return bytes(value).replace(b"\0", b"").decode(errors="replace")  # NumPy pads each character with NULs.


def everything(platform):
    """All stored rows as lower-case text."""
    tables = platform.column("SELECT tablename FROM pg_tables WHERE schemaname = 'store' AND tablename !~ '_[0-9]+$'")
    return readable([list(row) for table in tables for row in platform.sql(f"TABLE store.{table}")]).lower()


def test_the_search_for_traces_sees_into_refused_messages_and_what_was_fitted(platform):
    platform.publish(platform.answer("bad", b"Geheimnis \xff"))
    platform.publish(*(platform.answer(i, f"Quokka {text}") for i, text in enumerate(varied_texts(200))))
    platform.apply(preset="default")
    platform.sql("DELETE FROM store.answers; DELETE FROM store.assignments")
    assert "geheimnis" in everything(platform)
    assert "travel" in readable(platform.column("SELECT fitted FROM store.scorings"))


def test_a_forgotten_member_leaves_no_trace_and_the_others_stay(marketed):
    marketed.campaign()
    marketed.publish(
        marketed.answer(1, "Snowboard Surfen", member="member-x"),
        marketed.answer(2, b"Geheimnis \xff", member="member-x"),
        marketed.answer(3, "Snowboard"),
    )
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,1,freestyle"))
    marketed.apply(quantile=0.01)
    marketed.settle()
    erased = milieu("forget", "--member", "member-x").err
    assert erased == "Erased: 2 assignments, 1 review, 1 answer, 1 reject, 1 trigger.\n"
    assert "member-x" not in everything(marketed)
    assert "surfen" not in everything(marketed)
    assert "geheimnis" not in everything(marketed)
    assert marketed.column("SELECT member FROM campaign_triggers") == ["m3"]
    assert "member-x" not in marketed.log.read_text()


def test_queued_messages_do_not_bring_back_what_was_forgotten_but_later_ones_are_accepted(idle):
    idle.send(
        idle.answer(1, "Party", member="x"),
        idle.answer(2, b"\xff", member="x"),
        idle.answer(3, "Party", "gone"),
        idle.answer(4, "Party"),
    )
    milieu("forget", "--member", "x")
    milieu("forget", "--contest", "gone", "--yes")
    with idle.worker():
        idle.publish(idle.answer(5, "Party", member="x"))
    assert sorted(idle.column("SELECT answer_id FROM waiting_answers")) == ["4", "5"]
    assert idle.sql("SELECT * FROM rejects") == []


def test_a_contest_is_erased_after_a_confirmation_and_its_members_are_not_triggered_again(marketed):
    marketed.campaign()
    marketed.publish(marketed.answer(1, "Snowboard", "winter-games"))
    marketed.settle()
    assert "with its 1 answer" in milieu("forget", "--contest", "winter-games", stdin="", status=2).err
    assert "winter-games" in everything(marketed)
    milieu("forget", "--contest", "winter-games", stdin="y\n")
    marketed.publish(marketed.answer(2, "Snowboard", member="m1"))
    marketed.settle()
    assert "winter-games" not in everything(marketed)
    assert marketed.sql("SELECT member, contest FROM campaign_triggers") == [("m1", None)]
