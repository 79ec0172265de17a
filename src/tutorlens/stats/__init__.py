"""The table of grades, the estimate of a rate, metrics and comparisons."""
