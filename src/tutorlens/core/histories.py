"""Read a history, written as text or as chat messages."""

import re
from functools import lru_cache

from tutorlens.core import limits, tally
from tutorlens.core.dialogues import check_length, from_turns, tidy
from tutorlens.core.errors import RowError, SpeakerError, brief, listing
from tutorlens.core.messages import ROLES, read_messages, role_of
from tutorlens.core.records import Dialogue, Turn
from tutorlens.core.visible import without_reasoning

_TIME = (
    r"(?:\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? |\d{4}-\d\d-\d\dT)?\d\d?[:.]\d\d(?:[:.]\d{2,3}){0,2}Z?(?:\s?[AaPp]\.?[Mm]\.?)?"
)
_TIME_BEFORE = rf"(?:[\[(]{_TIME}[\])] *|{_TIME}[ \t]+(?:[-–] )?)"
_TIME_AFTER = rf" ?[\[(]{_TIME}[\])]"
_HEADINGS = "step|answer|final|question|problem|solution|hint|note|example|check|total|part|given|so|then|first|next"
_ASIDES = re.compile(rf"(?i:{_HEADINGS}|remember|tip|rule|try|look|now|well|okay|ok)\b|.* (?:is|a|the|this|that|it)\b")
_ROLE = f"(?i:{'|'.join(sorted(ROLES.keys() - {'model'}))})(?: ?\\d\\d?)?"
_NAME = rf"(?!(?i:{_HEADINGS})\b)[^\W\d][\w.'-]{{0,20}}(?: [A-Z\d][\w.'-]{{0,20}}){{0,2}}"


def _line_of(speaker: str, opening: str = f"{_TIME_BEFORE}?") -> re.Pattern[str]:
    """A speaker opens a line, perhaps in bold, and with a time before or after."""
    return re.compile(rf"\n *{opening}(?:\*\*)?({speaker})(?:\*\*)?(?:{_TIME_AFTER})? ?:(?:\*\*(?!\S))?")


_SPEAKER = _line_of(_ROLE)
_ANY_SPEAKER = _line_of(_NAME)
_TIMED_SPEAKER = _line_of(r"[^\s:*][^\n:*]{0,40}?", _TIME_BEFORE)
# Slack, Teams and Discord put the name and the time on a line above the message.
_NAME_ABOVE = re.compile(rf"\n({_NAME})(?: +—)? +(?:(?:Today|Yesterday) at )?\[?((?=\S*:|\S*/){_TIME})\]? *\n+")
_DATED = rf"\n(?=\[?\d{{1,4}}[/.-]\d\d?[/.-]\d){_TIME_BEFORE}"
_TIMED_LINE = re.compile(_DATED)
_NOTICE = re.compile(
    rf"{_DATED}(?:[^:\n]*|[^:\n]*: (?:This message was deleted|You deleted this message|Messages and calls are end).*)"
    r"(?=\n|$)"
)
_SYSTEM_OR_TOOL = re.compile(r"\n(?:System|Tool): ")
_INLINE_SPEAKER = re.compile(r" (?=(?:Tutor|Teacher|Student): )")
_TEMPLATE_ROLE = re.compile(
    r"(?:<\|im_start\|>|<\|start_header_id\|>|<\|header_start\|>|<start_of_turn>|<\|start\|>|<[|｜])"
    r"(system|developer|user|assistant|model|tool|ipython|User|Assistant)\b"
    r"(?:<\|end_header_id\|>|<\|header_end\|>|<\|im_sep\|>|<\|message\|>|[|｜]>)?"
)
_INSTRUCTION_MARKS = {"<<SYS>>": "<|system|>", "<</SYS>>": "<|user|>", "[INST]": "<|user|>", "[/INST]": "<|assistant|>"}


def from_history(history: object, problem: str | None = None, tutor_speakers: tuple[str, ...] = ()) -> Dialogue:
    if isinstance(history, str):
        read = _from_text if tally.is_collecting() else _from_text_cached
        return read(check_length(history, "history", limits.HISTORY_CHARS), problem, tutor_speakers)
    if isinstance(history, list):
        return from_turns(read_messages(history, tutor_speakers)[0], problem)
    raise RowError(f"the history is {brief(history)}. It must be text or a list of messages.")


def may_be_name(text: str) -> bool:
    """Whether the words before a colon are a speaker's, unlike "Here is a hint"."""
    return not _ASIDES.match(text)


def _as_lines(history: str) -> str:
    """With a line break first, each speaker before a colon, and no notice of the chat's own program."""
    text = "\n" + tidy(history if history.isascii() else history.replace("\u200e", ""))
    if _NAME_ABOVE.match(text) and len(_NAME_ABOVE.findall(text)) > 1:
        text = _NAME_ABOVE.sub(r"\n[\2] \1: ", text)
    if _TIMED_LINE.match(text) and _NOTICE.search(text):
        tally.unwrapped("a chat's notices")
        text = _NOTICE.sub("", text)
    if text.startswith("\nSystem: ") and _SPEAKER.search(text):
        tally.unwrapped("a system prompt")
        parts = _SYSTEM_OR_TOOL.split(text)
        text = "".join(part[found.start() :] for part in parts if (found := _SPEAKER.search(part)))
    return text


def is_a_chat(text: str) -> bool:
    """Whether it opens with a speaker, and has another turn."""
    lines = _as_lines(text)
    return any(own.match(lines) and len(own.findall(lines)) > 1 for own in (_TIMED_SPEAKER, _ANY_SPEAKER))


def _in_template(text: str) -> list[dict[str, str]]:
    """The messages of a prompt that a chat template has rendered, if it is one."""
    if "[/INST]" in text:
        for mark, role in _INSTRUCTION_MARKS.items():
            text = text.replace(mark, role)
    _, *rest = _TEMPLATE_ROLE.split(text) if "<" in text else [text]
    if rest:
        tally.unwrapped("a chat template")
    contents = [without_reasoning(said.rstrip().removesuffix("<s>")) for said in rest[1::2]]
    return [{"role": role, "content": content} for role, content in zip(rest[::2], contents, strict=True)]


def _from_text(history: str, problem: str | None, tutor_speakers: tuple[str, ...]) -> Dialogue:
    if messages := _in_template(history):
        return from_turns(read_messages(messages, tutor_speakers)[0], problem)
    text = _as_lines(history)
    if "\n" not in text[1:]:  # a whole history typed on one line
        text = _INLINE_SPEAKER.sub("\n", text)
    opening, *rest = _speaker_pattern(text, tutor_speakers).split(text)
    if len(rest) <= 2 and not (rest and role_of(rest[0], tutor_speakers) == "student"):
        _refuse_names(text)
    # Text without speakers is the student's; text before the first speaker sets the problem.
    turns = [Turn("tutor" if rest else "student", opening.strip())]
    for speaker, said in zip(rest[::2], rest[1::2], strict=True):
        role = role_of(speaker, tutor_speakers)
        turns.append(Turn(role, (without_reasoning(said) if role == "tutor" else said).strip()))
    return from_turns(turns, problem)


_from_text_cached = lru_cache(maxsize=64)(_from_text)


def _names_pattern(text: str) -> re.Pattern[str]:
    """Where the turns have times, a line without one goes on with the turn before it."""
    return _TIMED_SPEAKER if _TIMED_SPEAKER.match(text) and len(_TIMED_SPEAKER.findall(text)) > 1 else _ANY_SPEAKER


def _refuse_names(text: str) -> None:
    pattern = _names_pattern(text)
    names = list(dict.fromkeys(pattern.findall(text))) if pattern.match(text) else []
    if len(names) > 1:
        raise SpeakerError(f"can't tell who the student is among {listing(sorted(names))}.", names)


def _speaker_pattern(text: str, tutor_speakers: tuple[str, ...]) -> re.Pattern[str]:
    """Named speakers count only in a history where the named tutor speaks."""
    if tutor_speakers:
        pattern = _names_pattern(text)
        if any(name.strip().casefold() in tutor_speakers for name in pattern.findall(text)):
            return pattern
    return _SPEAKER
