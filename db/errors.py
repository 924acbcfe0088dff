class RefusedError(Exception):
    """A request that the stored state does not allow. The message is one line that names the cause and the fix."""
