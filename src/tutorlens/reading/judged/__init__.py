"""A lesson as a language model reads it."""
