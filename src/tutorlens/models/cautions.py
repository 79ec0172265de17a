"""Say when a grade should not be trusted."""

from functools import lru_cache

from tutorlens.maths.reading import Reading
from tutorlens.maths.text import STOP_WORDS, term, tokens
from tutorlens.maths.vocabulary import MATHS_WORDS
from tutorlens.maths.working import Working
from tutorlens.records import Caution

EMPTY = Caution("empty-reply", "The reply is empty, so it gets the lowest score.")
UNRELATED = Caution("unrelated-reply", "The reply seems unrelated to its dialogue, which lowers its score.")
NOT_ENGLISH = Caution("not-english", "The text seems not to be English, which the bundled models were trained on.")
NOT_MATHS = Caution("not-maths", "The dialogue seems not to be maths tutoring.")
HISTORY_SHORTENED = Caution("history-shortened", "The history is long, so its middle was not read.")
REPLY_SHORTENED = Caution("reply-shortened", "The reply is longer than the encoder reads, so its end was not read.")

# Common words of languages in the Latin alphabet, none of them English.
_FOREIGN_WORDS = """
el la los las un una que por para pero con es del de en su tu muy esto otra vez como cuanto revisa
le les des est une et pas vous tu pour dans que ce avec sur mais ton du il je
der das und ist nicht ein eine du sie wie mit noch zu den dein ich aber auf
os um uma em da na com mais seu sua isso che di non sono questo gli della
het een niet van je wat dat voor maar och att det inte som jest nie czy ale
bir ve bu yang dan tidak kamu ini itu hai nahi kya aur ang mga kwa ni
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())
_ENGLISH = STOP_WORDS - {"a", "an", "am", "as", "do", "i", "in", "is", "me", "no", "so", "to", "was", "on", "also"}
_MATHS_TERMS = frozenset(map(term, MATHS_WORDS - {"day", "time", "year", "week", "first", "left", "mean", "answer"}))


def _is_foreign(text: str, words: list[str]) -> bool:
    foreign = len(_FOREIGN.intersection(words))
    if not text.isascii():
        unusual = [word for word in set(words) if not word.isascii()]
        foreign += sum(1 + (len(word) > 3 and word[0] > "ɏ") for word in unusual if len(word) > 1)
    return foreign > 1 and foreign > len(_ENGLISH.intersection(words))


@lru_cache(maxsize=512)
def _about_dialogue(working: Working) -> tuple[Caution, ...]:
    opening = working.turns[0][1].text[:120]
    is_foreign = _is_foreign(opening, tokens(opening))
    has_maths = working.steps or any(isinstance(t, float) or t in _MATHS_TERMS for t in working.everything - {None})
    found = ((NOT_ENGLISH, is_foreign), (NOT_MATHS, not (has_maths or is_foreign)), (HISTORY_SHORTENED, working.shortened))
    return tuple(caution for caution, holds in found if holds)


def about(reading: Reading) -> list[Caution]:
    found = list(_about_dialogue(reading.working))
    if not reading.record.reply.strip():
        found.append(EMPTY)
    elif _is_foreign(reading.record.reply, reading.tokens) and NOT_ENGLISH not in found:
        found.append(NOT_ENGLISH)
    return found
