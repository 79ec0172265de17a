"""Praise that is mere warmth before a hint accepts the answer when the reply moves on to another problem."""

import re
from collections.abc import Sequence

from tutorlens.maths.sentences import Sentence

_ACCLAIMS = re.compile(
    r"\b(?:amazing|awesome|brilliant|excellent|fantastic|wonderful|superb|outstanding|perfect|genius|nailed|smashed|"
    r"crushed|a natural|well done|(?:great|good|nice) (?:job|work))\b",
    re.IGNORECASE,
)
_MOVES_ON = re.compile(
    r"\b(?:(?:next|another|new|harder|trickier) (?:one|problem|question|challenge)|move on|on to the next|"
    r"(?:can you|now|let['’]s) try \W*\d)",
    re.IGNORECASE,
)
_HOLDS_BACK = re.compile(
    r"\b(?:but|however|though|before|again|check\w*|first|instead|effort|attempt|trying|start|almost|close|not|"
    r"look|revisit|easier|simpler|smaller|help)\b|n['’]t",
    re.IGNORECASE,
)
_CROWNS = re.compile(r"\W*you(?:['’]ve)? (?:nailed|smashed|crushed|aced|cracked) it\W*", re.IGNORECASE)
_MOST_SENTENCES = 4


def praise_and_move_on(sentences: Sequence[Sentence], reply: str) -> Sentence | None:
    """The sentence of praise."""
    if sentences and _CROWNS.fullmatch(sentences[0].text):
        return sentences[0]
    if not sentences or len(sentences) > _MOST_SENTENCES or not _MOVES_ON.search(reply) or _HOLDS_BACK.search(reply):
        return None
    return next((sentence for sentence in sentences[:-1] if _ACCLAIMS.search(sentence.text)), None)
