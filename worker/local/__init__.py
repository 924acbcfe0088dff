"""The service's own PostgreSQL and Redis."""
