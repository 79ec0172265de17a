"""The parts of a chat completion that are read, whether it comes from a server or from a batch's output."""

from msgspec import Struct

from tutorlens.core.errors import NoAnswerError, brief

_UNFINISHED = {"length": "the answer was cut off at a token limit", "content_filter": "a content filter stopped it"}


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None

    def text(self) -> str:
        if not self.choices:
            raise NoAnswerError("the response has no choice")
        choice = self.choices[0]
        if choice.message.refusal:
            raise NoAnswerError(f"the model refused: {brief(choice.message.refusal, 200)}")
        if choice.finish_reason in _UNFINISHED:
            raise NoAnswerError(_UNFINISHED[choice.finish_reason])
        if not (choice.message.content or "").strip():
            raise NoAnswerError("the answer is empty")
        return choice.message.content or ""
