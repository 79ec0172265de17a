"""The parts of a chat completion that are read, whether it comes from a server or from a batch's output."""

from typing import Any

from msgspec import Struct

from tutorlens.core.errors import NoAnswerError, RowError, ServerFailedError, brief
from tutorlens.core.parts import content_text
from tutorlens.formats.replies import described

# By how `finish_reason` opens.
_UNFINISHED = {
    "length": "the answer was cut off at a token limit",
    "model_length": "the answer was cut off at a token limit",
    "content_filter": "a content filter stopped it",
}
_BROKEN_OFF = ("error", "abort")


class _Message(Struct):
    content: str | list[Any] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(Struct):
    choices: list[_Choice] | None = None
    usage: Usage | None = None
    error: Any = None

    def text(self, may_be_reasoning: bool) -> str:
        """Some servers put a judge's whole JSON in the reasoning. A tutor's reasoning is never its reply."""
        choice = self.choices[0] if self.choices else _Choice()
        ending = (choice.finish_reason or "").lower()
        if self.error or choice.error or ending in _BROKEN_OFF:
            raise ServerFailedError(f"the server broke off ({described(self.error or choice.error or ending)})")
        for opening, cause in _UNFINISHED.items():
            if ending.startswith(opening):
                raise NoAnswerError(cause)
        if choice.message is None:
            raise NoAnswerError("the response has no choice")
        message = choice.message
        if message.refusal:
            raise NoAnswerError(f"the model refused: {brief(message.refusal, 200)}")
        places = [message.content, *[message.reasoning_content, message.reasoning] * may_be_reasoning]
        try:
            text = next(filter(str.strip, map(content_text, places)), None)
        except RowError as error:
            raise NoAnswerError(str(error)) from None
        if text is None:
            raise NoAnswerError("the answer is empty")
        return text
