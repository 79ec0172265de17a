"""Metrics, intervals, comparisons and reports."""
