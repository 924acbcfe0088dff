"""Alembic's entry point. `migrations.upgrade` hands in the connection."""

from alembic import context

from db.models import Base
from migrations import CONTEXT_OPTIONS

context.configure(context.config.attributes["connection"], target_metadata=Base.metadata, **CONTEXT_OPTIONS)
context.run_migrations()
