from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.queue.messages import MessageError, as_reject, parse_answer, parse_translation
from tasks.queue.streams import Message

ZONE = ZoneInfo("Europe/Zurich")
QUEUED = datetime(2027, 1, 3, tzinfo=UTC)
ID = f"{int(QUEUED.timestamp() * 1000)}-0".encode()
GOOD = {b"contest": b"travel", b"answer_id": b"007", b"member": b"m1", b"text": b"Party"}


def parse(**changes):
    fields = GOOD | {name.encode(): value for name, value in changes.items()}
    return parse_answer(Message(ID, {name: value for name, value in fields.items() if value is not None}), ZONE).answer


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"text": None}, "the field text is missing"),
        ({"member": None}, "the field member is missing"),
        ({"contest": b" "}, "contest is empty"),
        ({"text": b"W\xfcste"}, "text is not UTF-8 at byte 1"),
        ({"text": b"\xed\xa0\x80"}, "text is not UTF-8"),
        ({"text": b"a" * 20_001}, "limit of 20,000 characters"),
        ({"answer_id": b"1" * 201}, "limit of 200 characters"),
        ({"answer_id": b"1\x002"}, "contains a NUL"),
        ({"withdrawn": b"maybe"}, "withdrawn must be 1 or 0"),
        ({"submitted_at": b"01/02/2027"}, "no ISO 8601 date"),
        ({"submitted_at": b"2030-01-01"}, "in the future"),
        ({"submitted_at": b"0001-01-01T00:00:00Z"}, "zero date"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(changes, cause):
    with pytest.raises(MessageError, match=cause):
        parse(**changes)


def test_limits_count_characters_and_not_bytes():
    assert len(parse(text="👍".encode() * 20_000)["text"]) == 20_000


def test_a_date_without_a_zone_is_in_the_configured_one():
    local, zoned = parse(submitted_at=b"2027-01-02T14:30"), parse(submitted_at=b"2027-01-02T14:30:00+01:00")
    assert local["submitted_at"] == zoned["submitted_at"] == datetime(2027, 1, 2, 13, 30, tzinfo=UTC)


def test_an_undated_answer_was_submitted_when_it_was_queued_unless_it_is_imported():
    assert parse()["submitted_at"] == QUEUED
    assert parse(imported=b"1")["submitted_at"] is None


def test_a_translation_past_the_limit_names_the_side():
    with pytest.raises(MessageError, match="target is over the limit of 20 MB"):
        parse_translation(Message(ID, {b"job_id": b"a", b"source": b"a", b"target": b"a" * 20_000_001}))


NAMES = (
    "contest answer_id member text question submitted_at withdrawn imported replace retry_of job_id source target mode"
)
VALUES = st.one_of(
    st.binary(max_size=12),
    st.text(max_size=12).map(str.encode),
    st.datetimes(timezones=st.none() | st.timezones()).map(lambda date: date.isoformat().encode()),
    st.from_regex(rb"-?[0-9]{1,25}(-[0-9]{1,25})?", fullmatch=True),
)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.dictionaries(st.sampled_from(NAMES.encode().split()), VALUES, max_size=4))
def test_any_message_is_refused_or_gives_text_that_postgres_takes(changes):
    message = Message(ID, GOOD | {b"job_id": b"a", b"source": b"a", b"target": b"b"} | changes)
    for read in (lambda: parse_answer(message, ZONE).answer, lambda: vars(parse_translation(message))):
        try:
            values = read()
        except MessageError as error:
            values = as_reject("stream", message, str(error))
        assert all(b"\0" not in value.encode() for value in values.values() if isinstance(value, str))
