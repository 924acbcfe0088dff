from tests.commands import milieu


def everything(platform):
    """All stored rows as text."""
    tables = platform.column("SELECT tablename FROM pg_tables WHERE schemaname = 'store' AND tablename !~ '_[0-9]+$'")
    return " ".join(row for table in tables for row in platform.column(f"SELECT t::text FROM store.{table} t"))


def test_a_forgotten_member_leaves_no_trace_and_the_others_stay(marketed):
    marketed.campaign()
    marketed.publish(
        marketed.answer(1, "Snowboard Surfen", member="member-x"),
        marketed.answer(2, b"\xff", member="member-x"),
        marketed.answer(3, "Snowboard"),
    )
    milieu("review", "import", marketed.file("review.csv", "contest,id,milieu\ntravel,1,freestyle"))
    marketed.apply(quantile=0.01)
    marketed.settle()
    erased = milieu("forget", "--member", "member-x").err
    assert erased == "Erased: 2 assignments, 1 review, 1 answer, 1 reject, 1 trigger.\n"
    assert "member-x" not in everything(marketed)
    assert "Surfen" not in everything(marketed)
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
