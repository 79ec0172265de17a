"""Say when a grade should not be trusted."""

import numpy as np

from tutorlens.maths.packed import ENGLISH, FOREIGN, MATHS, Array
from tutorlens.maths.reading import Reading
from tutorlens.maths.steps import HISTORY
from tutorlens.records import Caution

EMPTY = Caution("empty-reply", "The reply has no word or number, so it gets the lowest score.")
UNRELATED = Caution("unrelated-reply", "The reply seems unrelated to its dialogue, which lowers its score.")
NOT_ENGLISH = Caution("not-english", "The text seems not to be English, which the bundled models were trained on.")
NOT_MATHS = Caution("not-maths", "The dialogue seems not to be maths tutoring.")
HISTORY_SHORTENED = Caution("history-shortened", "The history is long, so its middle was not read.")
REPLY_SHORTENED = Caution("reply-shortened", "The reply is longer than the encoder reads, so its end was not read.")
_UNSPACED_WORD = 12  # Chinese, Japanese and Thai leave no spaces, so a whole phrase is one long token


def _is_foreign(owners: Array, kinds: Array, lengths: Array, size: int) -> Array:
    foreign = np.bincount(owners, (kinds & FOREIGN > 0) * (1 + lengths // _UNSPACED_WORD), size)
    return np.asarray((foreign > 1) & (foreign > np.bincount(owners, kinds & ENGLISH > 0, size)))


def about(reading: Reading) -> dict[Caution, Array]:
    """For each caution, the rows that it holds for."""
    replies, steps, own, dialogues = reading.tokens, reading.steps, reading.dialogue_of, len(reading.workings)
    kinds = steps.tokens.kind * (steps.token_place & HISTORY > 0)
    foreign_history = _is_foreign(steps.token_dialogue, kinds, steps.tokens.length, dialogues)
    has_maths = np.bincount(steps.token_dialogue, kinds & MATHS, dialogues) > 0
    return {
        EMPTY: np.bincount(replies.text, minlength=len(own)) == 0,
        NOT_ENGLISH: foreign_history[own] | _is_foreign(replies.text, replies.kind, replies.length, len(own)),
        NOT_MATHS: ~(has_maths | foreign_history)[own],
        HISTORY_SHORTENED: np.array([working.shortened for working in reading.workings])[own],
    }
