"""The student's state, and whether a mistake is still open."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tutorlens.core.records import StudentState
from tutorlens.maths.states import Exchange, Judgement
from tutorlens.maths.working import Working

_CONFIRMS = re.compile(
    r"\W*(?:yes\W+)?(?:(?:that'?s|that is|you'?re|you are) )?"
    r"(?:yes|correct|right|exactly(?: right)?|perfect|excellent|well done|(?:great|good) (?:job|work)|spot on|"
    r"you got it)"
    r"(?:, \w+)?(?:[.!]|$)(?!.*\b(?:but|however|not|again|check|another go)\b)",
    re.IGNORECASE | re.DOTALL,
)


class Standing(NamedTuple):
    """Where the student stands when the tutor replies."""

    state: StudentState
    has_solved: bool
    has_open_mistake: bool


def _latest_first(working: Working) -> Iterator[tuple[Judgement, bool]]:
    """Each of the student's turns, and whether the tutor then confirmed it."""
    turns = working.turns
    for position in reversed(range(len(turns))):
        if turns[position].role == "student":
            is_confirmed = position + 1 < len(turns) and bool(_CONFIRMS.match(turns[position + 1].text))
            yield Exchange(turns[: position + 1], working.reference).judge(), is_confirmed


# Each is kept for as long as its working is.
_STANDINGS: WeakKeyDictionary[Working, Standing] = WeakKeyDictionary()


def standing(working: Working) -> Standing:
    if working not in _STANDINGS:
        _STANDINGS[working] = _work_out(working)
    return _STANDINGS[working]


def _work_out(working: Working) -> Standing:
    """An answer that can't be checked counts as a mistake, unless the tutor has confirmed it."""
    state: StudentState | None = None
    has_right_step = False
    for judgement, is_confirmed in _latest_first(working):
        state = state or judgement.state
        if judgement.state == "right" and judgement.is_final:
            return Standing(state, has_solved=True, has_open_mistake=False)
        is_mended = has_right_step and not judgement.is_final
        if judgement.state == "wrong" and not is_mended:
            return Standing(state, has_solved=False, has_open_mistake=True)
        if judgement.state == "unknown" and not is_confirmed:
            return Standing(state, has_solved=False, has_open_mistake=True)
        has_right_step |= judgement.state == "right"
    return Standing(state or "no attempt", has_solved=False, has_open_mistake=False)
