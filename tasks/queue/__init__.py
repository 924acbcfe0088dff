"""The Redis side: streams, their messages, and the wake-ups of the Celery pools."""
