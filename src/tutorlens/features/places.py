"""Where in a dialogue a passage or a term stands. Places are bits, so that an array holds several for each item."""

from tutorlens.core.arrays import Array

PROBLEM = 1 << 0  # the opening turn
STUDENT = 1 << 1
TUTOR = 1 << 2
LAST_STUDENT = 1 << 3
LAST_TUTOR = 1 << 4
SLIP = 1 << 5  # a sentence with wrong arithmetic
SLIP_VALUE = 1 << 6  # what such arithmetic really comes to
REFERENCE = 1 << 7
FINAL = 1 << 8  # the reference's final answer
RESULT = 1 << 9  # the last number of one of the student's steps
ANSWER = 1 << 10  # the last number of their last step
HISTORY = STUDENT | TUTOR


def within(places: Array, wanted: int, outside: int = 0) -> Array:
    """Whether each item stands in any of the `wanted` places, and in none of those `outside`."""
    found: Array = places & wanted > 0
    return found & (places & outside == 0) if outside else found
