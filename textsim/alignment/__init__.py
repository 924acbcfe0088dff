"""Aligning two translations sentence by sentence. `aligner` is the way in."""
