"""Compiled arithmetic on arrays. Only this folder knows numba's internals."""
