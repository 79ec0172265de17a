"""Read the maths in a dialogue."""

# Raise this whenever a change to these rules can change a result. It is part of every grader's id.
RULES_VERSION = 2
