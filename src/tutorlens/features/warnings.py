"""Say when a grade should not be trusted."""

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.records import ResultWarning
from tutorlens.features.analysis import Analysis
from tutorlens.features.places import HISTORY, within
from tutorlens.text.tokens import MATHS, is_foreign

EMPTY = ResultWarning("empty-reply", "The reply has no word or number, so it is in no rate.")
UNRELATED = ResultWarning("unrelated-reply", "The reply seems unrelated to its dialogue, which lowers its score.")
NOT_ENGLISH = ResultWarning(
    "not-english", "The text seems not to be English, which the bundled models were trained on."
)
NOT_MATHS = ResultWarning("not-maths", "The dialogue seems not to be maths tutoring.")
HISTORY_SHORTENED = ResultWarning("history-shortened", "The history is long, so its middle was not read.")
REPLY_SHORTENED = ResultWarning(
    "reply-shortened", "The reply is longer than the encoder reads, so its end was not read."
)
UNCHECKED = ResultWarning(
    "unchecked-answer", "The reply confirms an answer that couldn't be checked, so it is neither praised nor blamed."
)

# The rows of a batch that each warning holds for, as a mask.
Warnings = dict[ResultWarning, Array]


def failed_request(cause: str) -> ResultWarning:
    return ResultWarning("failed-request", f"The request for this reply failed ({cause}), so it is in no rate.")


def about(analysis: Analysis) -> Warnings:
    passages = analysis.passages
    replies = analysis.tokens
    own = analysis.dialogue_of
    in_history = within(passages.token_place, HISTORY)
    foreign_history = is_foreign(passages.tokens, passages.token_dialogue, len(analysis.histories), in_history)[own]
    maths_tokens = passages.token_dialogue[passages.tokens.are(MATHS) & in_history]
    has_maths = np.bincount(maths_tokens, minlength=len(analysis.histories))[own] > 0
    return {
        EMPTY: np.bincount(replies.text, minlength=len(own)) == 0,
        NOT_ENGLISH: foreign_history | is_foreign(replies, replies.text, len(own)),
        NOT_MATHS: ~(has_maths | foreign_history),
    }
