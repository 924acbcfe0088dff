"""The stated limits on input. Whatever is past one is refused at once."""

MAX_ANSWER_CHARACTERS = 20_000
MAX_ID_CHARACTERS = 200
MAX_TRANSLATION_BYTES = 20_000_000
MAX_READ_AT_ONCE = 100_000_000  # Bytes of a file that is read whole, or characters of a line of one that streams.
