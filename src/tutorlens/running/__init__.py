"""Run a model over a stream of records."""
