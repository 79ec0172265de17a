"""Audit whole lessons: read each once, and apply the rules to the tutor's turns."""
