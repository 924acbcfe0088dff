"""The default preset: a blend of signals that adapts to the answers."""
