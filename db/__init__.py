"""The database: models and queries."""
