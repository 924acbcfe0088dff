"""A seeded run of the whole service under faults: `python -m tests.chaos`."""
