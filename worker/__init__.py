"""The `milieu` program."""
