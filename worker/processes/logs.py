"""Logs as JSON lines on stderr. They never hold an answer, a member or a password."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from tasks.errors import describe

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "data"}  # Celery puts a task's arguments into `data`.
_CREDENTIALS = re.compile(r"(?<=://)[^\s/@]*@")


class _JsonFormatter(logging.Formatter):
    def __init__(self, part: str) -> None:
        super().__init__()
        self._part = part

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "part": self._part,
            "pid": record.process,
            "event": _CREDENTIALS.sub("", record.getMessage()).strip(),
        } | {key: value for key, value in vars(record).items() if key not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": describe(error), "stack": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}
        return json.dumps(line, default=str, ensure_ascii=False)


def log_as_json(part: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(part))
    logging.basicConfig(handlers=[handler], level=max(logging.getLevelNamesMapping()[level], logging.WARNING))
    logging.captureWarnings(True)
    for ours in ("tasks", "worker"):
        logging.getLogger(ours).setLevel(level)
