"""File formats in and out. Every reader yields the same records."""
