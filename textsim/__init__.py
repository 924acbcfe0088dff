"""Text similarity by the spectral norm: assign texts to milieus, and align translations.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that commands start quickly.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
