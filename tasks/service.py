"""What a process needs to reach the service: its settings and both servers."""

from db.connection import Database
from tasks.queue.client import redis_client
from tasks.queue.streams import Stream
from tasks.settings import Settings


class Service:
    def __init__(self, settings: Settings) -> None:
        assert settings.database_url and settings.redis_url
        self.settings = settings
        self.database = Database(settings.database_url, settings.takeover)
        self.redis = redis_client(settings.redis_url)
        self.answers = Stream(self.redis, "milieu:answers", settings.takeover)
        self.translations = Stream(self.redis, "milieu:translations", settings.takeover)
        self.members = Stream(self.redis, "milieu:members", settings.takeover)
        self.streams = {stream.name: stream for stream in (self.answers, self.translations, self.members)}
