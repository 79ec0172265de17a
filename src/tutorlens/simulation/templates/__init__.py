"""Seeded maths problems for ages 6 to 18: half of them bare, half word problems.

Use a template only through `drawn`, which rejects the draws in which two values coincide.
"""

from tutorlens.simulation.templates import ages_6_to_8, ages_9_to_11, ages_12_to_14, ages_15_to_18
from tutorlens.simulation.templates.helpers import drawn

__all__ = ["BARE", "TEMPLATES", "WORDED", "drawn"]

BARE = (*ages_6_to_8.BARE, *ages_9_to_11.BARE, *ages_12_to_14.BARE, *ages_15_to_18.BARE)
WORDED = (*ages_6_to_8.WORDED, *ages_9_to_11.WORDED, *ages_12_to_14.WORDED, *ages_15_to_18.WORDED)
TEMPLATES = (*BARE, *WORDED)
