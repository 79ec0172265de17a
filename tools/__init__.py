"""What builds the bundled reader. None of it is installed."""
