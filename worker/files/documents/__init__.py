"""A translation's text, from the files that translators have."""

from worker.files.documents.reading import read_document

__all__ = ["read_document"]
