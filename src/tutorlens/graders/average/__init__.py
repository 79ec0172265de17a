"""The mean of several other graders' probabilities."""
