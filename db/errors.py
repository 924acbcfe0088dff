class RefusedError(Exception):
    """A request that the stored state does not allow. The message is one line that names the cause and the fix."""


class OvertakenError(Exception):
    """A switch, an erasure or another batch came between reading and writing. Read again."""


class LeaseLostError(Exception):
    """The job was cancelled, or another worker has taken it over."""
