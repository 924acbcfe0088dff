"""The peer of intake: a Celery task for each answer that only inserts a row."""

import os
from functools import cache

from celery import Celery
from sqlalchemy import Engine, create_engine, make_url, text

TABLE = """CREATE TABLE plain_answers
    (contest text, answer_id text, member text, text text, PRIMARY KEY (contest, answer_id))"""

app = Celery("peer")
app.conf.update(broker_url=os.environ.get("MILIEU_REDIS_URL"), task_acks_late=True, task_ignore_result=True)


@cache
def engine() -> Engine:
    return create_engine(make_url(os.environ["MILIEU_DATABASE_URL"]).set(drivername="postgresql+psycopg2"))


@app.task(name="peer.insert")
def insert(answer: dict[str, str]) -> None:
    with engine().begin() as connection:
        connection.execute(text("INSERT INTO plain_answers VALUES (:contest, :answer_id, :member, :text)"), answer)
