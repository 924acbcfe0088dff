class InputError(ValueError):
    """A user's mistake. The message is one line that names the cause and the fix."""
