"""The input limits stated in docs/formats.md."""

REPLY_CHARS = 100_000
HISTORY_CHARS = 1_000_000
LINE_CHARS = 16_000_000
NESTING = 64
# JSON arrays and workbooks are read whole.
DOCUMENT_BYTES = 256_000_000
# Compressed input may grow to this multiple of its size, once it is past DOCUMENT_BYTES.
EXPANSION = 200
