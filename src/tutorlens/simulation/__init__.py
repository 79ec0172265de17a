"""Lessons between a live tutor and scripted students, whose truth is known."""
