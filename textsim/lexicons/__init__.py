"""Lexicons, which find the vectors for a text's words."""
