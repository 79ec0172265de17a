"""Words and tokens of a text."""
