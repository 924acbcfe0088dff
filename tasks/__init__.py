"""The Celery app and its jobs."""

# Here and not in `settings`, which is too slow to import for commands that only read a file.
DEFAULT_TIMEZONE = "Europe/Zurich"
