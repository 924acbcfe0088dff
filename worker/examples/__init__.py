"""Model-written example files, for the demo and for a first try."""

from pathlib import Path

FOLDER = Path(__file__).parent
