from tests.commands import milieu
from worker.files.answers import AnswerFile
from worker.service import publishing


def publish(platform, content, *options, status=0):
    result = milieu("publish", platform.file("answers.csv", content), "--contest", "travel", *options, status=status)
    return result.err


def stored(platform):
    platform.drain()
    return sorted(platform.column("SELECT text FROM waiting_answers"))


def test_a_file_without_ids_published_twice_or_longer_stores_nothing_twice(platform):
    content = "Mitglied;Antwort\nm1;Party\nm1;Party\nm2;Familie\n"
    assert "3 rows read, 3 published, 0 refused" in publish(platform, content)
    assert "1 published, 3 known already" in publish(platform, content + "m3;Disco\n")
    assert stored(platform) == ["Disco", "Familie", "Party", "Party"]


def test_a_second_file_that_counts_from_one_stops_even_while_the_first_is_still_queued(idle):
    publish(idle, "id,text\n1,Party")
    assert "would replace 1 stored answer" in publish(idle, "id,text\n2,Disco\n1,Familie", status=2)
    assert idle.service.answers.backlog()[0] == 1


def test_replace_wins_even_over_a_later_date(platform):
    publish(platform, "id,member,text,date\n1,m1,Party,2026-05-02")
    platform.drain()
    other = "id,member,text,date\n1,m2,Familie,2026-05-01"
    publish(platform, other, status=2)
    publish(platform, other, "--replace")
    assert stored(platform) == ["Familie"]


def test_an_old_export_brings_back_neither_a_withdrawn_answer_nor_an_old_text(platform):
    export = "id,member,text,date\n1,m1,Party,2026-05-01\n2,m2,Disco,2026-05-01"
    publish(platform, export)
    platform.publish(platform.answer(1, "", withdrawn="1"), platform.answer(2, "Familie"))
    assert "0 published, 1 known already, 1 left out as withdrawn" in publish(platform, export)
    assert stored(platform) == ["Familie"]


def test_refused_rows_are_counted_and_named(platform):
    summary = publish(platform, f"id,text\n1,Party\n2,{'a' * 20_001}\n1,Disco")
    assert "3 rows read, 1 published, 2 refused" in summary
    assert "row 3" in summary
    assert stored(platform) == ["Party"]


def test_of_a_long_backlog_only_the_file_s_own_answers_are_held(idle, monkeypatch):
    monkeypatch.setattr(publishing, "_SHORT_BACKLOG", 100)
    publish(idle, "id,text\n1,Party\n2,Ski")
    idle.send(*(idle.answer(f"other-{number}", "Party") for number in range(200)))
    file = AnswerFile(idle.file("two.csv", "id,text\n1,Party\n3,Disco"))
    held, _ = publishing._queued(idle.service, file, publishing.Publication(contest="travel"))
    assert list(held) == [("travel", "1")]
    assert "1 published, 1 known already" in publish(idle, "id,text\n1,Party\n3,Disco")
    assert "would replace 1" in publish(idle, "id,text\n2,Familie", status=2)


def test_a_clash_in_the_last_batch_still_publishes_nothing(platform):
    publish(platform, "id,text\n9000,Party")
    platform.drain()
    content = "id,text\n" + "".join(f"{number},Ski\n" for number in range(1, 9001))
    assert "first in row 9001" in publish(platform, content, status=2)
    assert stored(platform) == ["Party"]


def test_a_form_gives_its_question_to_a_contest_that_has_none_and_no_other_column(idle):
    form = "Zeitstempel,E-Mail,{}\n02.01.2026 10:00,a@example.com,Ski in Laax\n"
    publish(idle, form.format("Wohin?"))
    assert "0 published, 1 known" in publish(idle, form.format("Wohin denn?"))
    assert "1 published" in publish(idle, form.format("Wohin?"), "--question", "Was?")
    messages = [message.fields for message in idle.service.answers.peek()]
    assert [fields[b"question"] for fields in messages] == [b"Wohin?", b"Was?"]
    assert "example.com" not in str(messages)


def test_the_old_rows_of_an_erased_member_are_left_out_and_counted(platform):
    export = "id,member,text\n1,m1,Party\n2,m2,Disco\n"
    publish(platform, export)
    platform.drain()
    milieu("forget", "--member", "m1")
    assert "0 published, 1 known already, 1 left out as erased" in publish(platform, export, "--replace")
    assert "1 published, 1 known already, 1 left out as erased" in publish(platform, export + "3,m1,Ski", "--live")
    assert stored(platform) == ["Disco", "Ski"]


def test_a_file_needs_a_contest(idle):
    assert "--contest" in milieu("publish", "-", stdin="Party\n", status=2).err
