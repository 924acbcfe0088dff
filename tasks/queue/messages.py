"""What the messages on the streams mean, and which are refused."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple
from zoneinfo import ZoneInfo

from db.answers import IncomingAnswer
from db.rejects import NewReject
from db.translations import IncomingTranslation
from tasks.queue.streams import Message, locate
from textsim import PRESETS, InputError
from textsim.limits import MAX_ANSWER_CHARACTERS, MAX_ID_CHARACTERS, MAX_TRANSLATION_BYTES

MAX_KEPT_BYTES = 64_000_000  # Kept of each value of a refused message. Redis takes larger ones than Postgres.
FUTURE = timedelta(days=1)
_EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)  # Earlier dates are what programs write for "no date".
_FLAGS = {b"1": True, b"true": True, b"yes": True, b"": False, b"0": False, b"false": False, b"no": False}
_CHOICES = {"mode": ("ordered", "unordered"), "preset": PRESETS}

RETRY_OF = b"retry_of"  # The id that a message had before it was refused, so that it keeps its place in time.


class MessageError(Exception):
    """Why a message is refused. Never quotes it."""


class AnswerMessage(NamedTuple):
    answer: IncomingAnswer
    question: str | None
    queued_at: datetime


class MemberMessage(NamedTuple):
    member: str
    contact: bool | None
    forget: bool
    queued_at: datetime
    position: int


def parse_answer(message: Message, zone: ZoneInfo) -> AnswerMessage:
    fields = message.fields
    queued_at, position = origin(message)
    answer: IncomingAnswer = {
        "contest": _id(fields, b"contest"),
        "answer_id": _id(fields, b"answer_id"),
        "member": None,
        "text": None,
        "submitted_at": queued_at,
        "message_at": None,
        "position": position,
    }
    if b"withdrawn" in fields and _flag(fields, b"withdrawn"):
        with suppress(MessageError):  # A withdrawal is honoured whatever its date.
            answer["message_at"] = _date(fields, zone, queued_at)[0]
        return AnswerMessage(answer, None, queued_at)

    answer["member"] = _id(fields, b"member") if fields.get(b"member") != b"" else None
    answer["text"] = _text(fields, b"text", MAX_ANSWER_CHARACTERS)
    question = _text(fields, b"question", MAX_ANSWER_CHARACTERS).strip() if b"question" in fields else None
    if fields.get(b"submitted_at"):
        answer["submitted_at"], answer["message_at"] = _date(fields, zone, queued_at)
    elif b"imported" in fields and _flag(fields, b"imported"):
        answer["submitted_at"] = None
    if b"replace" in fields and _flag(fields, b"replace"):
        answer["message_at"], answer["replaces"] = None, True
    return AnswerMessage(answer, question or None, queued_at)


def parse_member(message: Message) -> MemberMessage:
    fields = message.fields
    member, forget = _id(fields, b"member"), _flag(fields, b"forget")
    contact = _flag(fields, b"contact") if fields.get(b"contact") else None
    if contact is None and not forget:
        raise MessageError("the message needs contact 0, contact 1 or forget 1")
    return MemberMessage(member, contact, forget, *origin(message))


def parse_translation(message: Message) -> IncomingTranslation:
    fields = message.fields
    job_id = _id(fields, b"job_id")
    for side in (b"source", b"target"):
        if len(fields.get(side, b"")) > MAX_TRANSLATION_BYTES:
            raise MessageError(f"{side.decode()} is over the limit of 20 MB a translation")
    options: dict[str, str | bool] = {"lines": _flag(fields, b"lines")}
    for name in ("mode", "preset", "measure", "language", "target_language"):
        if fields.get(name.encode()):
            options[name] = _id(fields, name.encode())
            if name in _CHOICES and options[name] not in _CHOICES[name]:
                raise MessageError(f"{name} must be {' or '.join(_CHOICES[name])}")
    return IncomingTranslation(
        job_id=job_id,
        source=_text(fields, b"source", MAX_TRANSLATION_BYTES),
        target=_text(fields, b"target", MAX_TRANSLATION_BYTES),
        options={"mode": "ordered", "preset": "default", "language": "de"} | options,
        position=origin(message)[1],
    )


def check_id(name: str, value: str) -> None:
    """Refuse an id that a user gives to a command, as a worker would refuse it in a message."""
    try:
        _id({name.encode(): value.encode(errors="surrogateescape")}, name.encode())
    except MessageError as error:
        raise InputError(str(error)) from None


def origin(message: Message) -> tuple[datetime, int]:
    """When the message was first queued, and its position in the stream then."""
    try:
        return locate(message.fields.get(RETRY_OF, message.id))
    except (ValueError, OverflowError, OSError):
        raise MessageError("the message's id or retry_of is no time; let Redis choose the id with *") from None


def as_reject(stream: str, message: Message, cause: str) -> NewReject:
    def label(name: bytes) -> str | None:
        value = message.fields.get(name)
        return None if value is None else value[: 4 * MAX_ID_CHARACTERS].decode(errors="replace").replace("\0", "")

    position = 0
    with suppress(MessageError):
        position = origin(message)[1]
    fields = list(chain.from_iterable(message.fields.items()))
    if max(map(len, fields)) > MAX_KEPT_BYTES:
        cause += "; only the first 64 MB of each value are kept"
    return {
        "stream": stream,
        "message_id": message.id.decode(),
        "position": position,
        "cause": cause,
        "fields": [field[:MAX_KEPT_BYTES] for field in fields],
        "contest": label(b"contest"),
        "answer_id": label(b"answer_id"),
        "member": label(b"member"),
        "job_id": label(b"job_id"),
    }


def _decode(fields: dict[bytes, bytes], name: bytes, limit: int) -> str:
    value = fields.get(name)
    if value is None:
        raise MessageError(f"the field {name.decode()} is missing")
    try:
        if len(value) <= 4 * limit and len(decoded := value.decode()) <= limit:
            return decoded
    except UnicodeDecodeError as error:
        raise MessageError(f"{name.decode()} is not UTF-8 at byte {error.start}") from None
    raise MessageError(f"{name.decode()} is over the limit of {limit:,} characters")


def _text(fields: dict[bytes, bytes], name: bytes, limit: int) -> str:
    return _decode(fields, name, limit).replace("\0", "")  # Postgres stores no NUL.


def _id(fields: dict[bytes, bytes], name: bytes) -> str:
    value = _decode(fields, name, MAX_ID_CHARACTERS)
    if "\0" in value:
        raise MessageError(f"{name.decode()} contains a NUL")
    if not value.strip():
        raise MessageError(f"{name.decode()} is empty")
    return value


def _flag(fields: dict[bytes, bytes], name: bytes) -> bool:
    flag = _FLAGS.get(fields.get(name, b"")[:6].lower())
    if flag is None:
        raise MessageError(f"{name.decode()} must be 1 or 0")
    return flag


def _date(fields: dict[bytes, bytes], zone: ZoneInfo, queued_at: datetime) -> tuple[datetime, datetime]:
    """When an answer was submitted, and the date by which its message is ordered."""
    try:
        written = datetime.fromisoformat(_decode(fields, b"submitted_at", MAX_ID_CHARACTERS).strip())
        date = ordered_by = (written if written.tzinfo else written.replace(tzinfo=zone)).astimezone(UTC)
        if not written.tzinfo and written.replace(tzinfo=zone, fold=1).astimezone(UTC) > date:
            # The hour that repeats in autumn. All its times count as equal, so that the queue's order decides.
            ordered_by = written.replace(minute=0, second=0, microsecond=0, tzinfo=zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise MessageError("submitted_at is no ISO 8601 date, such as 2027-01-02T14:30:00+01:00") from None
    if date - queued_at > FUTURE:
        raise MessageError("submitted_at is more than a day in the future")
    if date < _EARLIEST:
        raise MessageError("submitted_at is a zero date, or before 1970")
    return date, ordered_by
