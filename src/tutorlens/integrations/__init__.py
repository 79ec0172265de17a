"""Thin adapters that give exactly the command's grades."""

from tutorlens.integrations.frames import grade_frame
from tutorlens.integrations.promptfoo import get_assert
from tutorlens.integrations.trl import Reward

__all__ = ["Reward", "get_assert", "grade_frame"]
