"""Arithmetic and steps in a text."""
