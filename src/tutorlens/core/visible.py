"""What the student saw of a model's text: no reasoning, tool call, end token or JSON wrapper."""

import json
import re
import unicodedata
from collections.abc import Mapping

from tutorlens.core import tally
from tutorlens.core.errors import RowError, brief, listing

_THOUGHTS = "think|thinking|thought|thoughts|reasoning|scratchpad|analysis|reflection|inner_monologue|seed:think"
# Each opening with its closing. A group in the opening names the tag.
_WRAPPERS = {
    rf"<({_THOUGHTS}|tool_calls?|function_calls?)>": "</{}>",
    r"<(details) type=.(?:reasoning|tool_calls|code_interpreter)\b[^<>]*>": "</{}>",
    r"\[(THINK)\]": "[/{}]",
    r"(:::)thinking": "{}",
    r"◁(think)▷": "◁/{}▷",
    r"<\|begin_of_(thought)\|>": "<|end_of_{}|>",
    r"<\|START_(THINKING)\|>": "<|END_{}|>",
    r"<\|(channel)>thought": "<{}|>",
    r"<｜(tool▁calls)▁begin｜>": "<｜{}▁end｜>",
    r"\[(TOOL_CALLS)\]": "[/{}]",
}
_OPENING = re.compile("|".join(_WRAPPERS), re.IGNORECASE)
_CLOSINGS = list(_WRAPPERS.values())
# A chat template may have opened the reasoning in the prompt.
_LONE_CLOSING = re.compile(r".*(?:</(?:seed:)?think(?:ing)?>|\[/THINK\]|◁/think▷)", re.DOTALL)
_ANSWER_TAG = re.compile(
    r"^\s*(?:<(?:answer|response|reply|final_answer)>|<\|begin_of_solution\|>|<\|START_RESPONSE\|>)"
    r"|(?:</(?:answer|response|reply|final_answer)>|<\|end_of_solution\|>|<\|END_RESPONSE\|>)\s*$"
)
_END_TOKEN = re.compile(
    r"<\|(?:im_end|eot_id|eom_id|endoftext|end_of_text|end|return|eot|END_OF_TURN_TOKEN)\|>"
    r"|<｜end▁of▁sentence｜>|<end_of_turn>|<eos>|</s>(?=<pad>|\s*$)"
)
_FINAL_CHANNEL = re.compile(r"<\|channel\|>final<\|message\|>|assistantfinal")
_HAS_CHANNELS = re.compile(r"<\|channel\|>|^analysis(?:[A-Z]|(?s:.*)assistantfinal)")
_OPENS_A_THOUGHT = ("analysis", "Thought: ", ":::")
_REACT = re.compile(r"Thought: .*\nFinal Answer:", re.DOTALL)
_TOOL_CALL = re.compile(r"<(?:tool|function)_calls?>|tool▁calls|\[TOOL_CALLS\]")

_EXCEPTION = re.compile(
    r"Error(?: code)?: [45]\d\d\b(?! ?[-+×x*/÷=] ?\d)"
    r"|(?:\w+\.)*[A-Z]\w+(?:Error|Exception)[:(]|Traceback \(most recent call"
)
_JSON_OBJECT = re.compile(r'\s*(```(?:json)?\s*)?(\{\s*".*\})\s*(?:```)?\s*', re.DOTALL)
_SAID_KEYS = frozenset({"message", "reply", "response", "content", "text", "tutor_response", "tutor_message", "output"})
SECOND_KEY = "its JSON has text under a second key"
_HIDDEN_KEY = re.compile(
    f"{_THOUGHTS}|rationale|internal|private|hidden|tool|function|metadata|kwargs|logprobs|prompt|input", re.IGNORECASE
)
_WORDS_OF_PROSE = 3


def _without_wrappers(text: str) -> str:
    """An opening that is never closed hides the rest only at the start: in mid-sentence it is a word."""
    parts = []
    start = 0
    unclosed = set()
    for opening in _OPENING.finditer(text):
        kind = opening.lastindex or 1
        closing = _CLOSINGS[kind - 1].format(opening[kind])
        if opening.start() < start or closing in unclosed:
            continue
        before = text[start : opening.start()]
        end = text.find(closing, opening.end())
        if end >= 0:
            parts.append(before)
            start = end + len(closing)
        elif not before.strip() or before.endswith("\n"):
            return "".join([*parts, before])
        else:
            unclosed.add(closing)
    return "".join([*parts, text[start:]])


def without_reasoning(text: str) -> str:
    if not ("<" in text or "◁" in text or "THINK]" in text or "CALLS]" in text or text.startswith(_OPENS_A_THOUGHT)):
        return text
    visible = text
    if _HAS_CHANNELS.search(text):
        _, *finals = _FINAL_CHANNEL.split(text)
        visible = finals[-1] if finals else ""
    visible = _without_wrappers(visible)
    if closing := _LONE_CLOSING.match(visible) or _REACT.match(visible):
        visible = visible[closing.end() :]
    if visible != text:
        tally.unseen("reasoning")
    ended, *after = _END_TOKEN.split(visible, 1)
    if after:
        tally.unwrapped("an end token")
        if _END_TOKEN.sub("", after[0]).replace("<pad>", "").strip():
            tally.dropped.unseen["text after an end token"] += 1
    visible = _ANSWER_TAG.sub("", ended) if _ANSWER_TAG.match(ended) else ended
    return text if visible == text else visible.strip()


def _is_prose(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_prose, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and len(value.split()) >= _WORDS_OF_PROSE


def note_other_keys(fields: Mapping[str, object], said: object) -> None:
    """Prose beside the reply may have been shown too."""
    if any(own is not said and _is_prose(own) and not _HIDDEN_KEY.search(key) for key, own in fields.items()):
        tally.dropped.unread[SECOND_KEY] += 1


def _said_in_json(text: str) -> str:
    """A tutor that answers in JSON shows the student one of its values."""
    found = _JSON_OBJECT.fullmatch(text) if "{" in text else None
    try:
        fields = json.loads(found[2]) if found else None
    except (ValueError, RecursionError):
        fields = None
    if not (found and fields):
        return text
    said = [value for key, value in fields.items() if key.lower() in _SAID_KEYS and isinstance(value, str)]
    if len(said) == 1:
        tally.unwrapped("a JSON wrapper")
        note_other_keys(fields, said[0])
        return str(said[0]).encode(errors="replace").decode()
    if found[1] or not any(isinstance(value, str | dict) for value in fields.values()):
        return text
    raise RowError(
        f"the tutor's text is JSON with the keys {listing(fields)}. Name the one that the student saw, with "
        "--column reply=COLUMN.KEY, or in a list of messages with --column text=content.KEY."
    )


def logged_error(text: str) -> str | None:
    """What went wrong, if the text is a failed request's error."""
    return brief(text, 200) if _EXCEPTION.match(text) else None


def calls_a_tool(text: str) -> bool:
    return bool(_TOOL_CALL.search(text))


def composed(text: str) -> str:
    """An accent is one character, however it was saved."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def shown(text: str) -> str:
    return composed(_said_in_json(without_reasoning(text)))
