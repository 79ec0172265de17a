"""Draw a random sample of replies, and keep its labels in a file."""
