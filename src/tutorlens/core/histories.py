"""Read a history, written as text or as chat messages."""

import re
from functools import lru_cache

from tutorlens.core import limits, speakers, tally
from tutorlens.core.dialogues import check_length, from_turns, tidy
from tutorlens.core.errors import RowError, brief
from tutorlens.core.messages import read_messages
from tutorlens.core.records import Dialogue, Turn
from tutorlens.core.visible import without_reasoning

_TIME = (
    r"(?:\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? |\d{4}-\d\d-\d\dT)?\d\d?[:.]\d\d(?:[:.]\d{2,3}){0,2}Z?(?:\s?[AaPp]\.?[Mm]\.?)?"
)
_TIME_BEFORE = rf"(?:[\[(]{_TIME}[\])] *|{_TIME}[ \t]+(?:[-–] )?)"
_TIME_AFTER = rf" ?[\[(]{_TIME}[\])]"
_LABEL = r"[^\s:*][^\n:*]{0,40}?"


def _line_of(opening: str) -> re.Pattern[str]:
    """A label opens a line, perhaps in bold or as a heading, and with a time before or after."""
    return re.compile(rf"{opening}(?:\*\*)?({_LABEL})(?:\*\*)?(?:{_TIME_AFTER})? ?[:：](?:\*\*(?!\S))?")


_LABELLED = _line_of(rf"\n *(?:#+ |{_TIME_BEFORE})?")
_TIMED = _line_of(rf"\n *{_TIME_BEFORE}")
# A whole history may be typed on one line.
_INLINE = _line_of(r"(?:\n(?=(?:[^\s:]+ ){0,2}[^\s:]+ ?:)|(?:(?<=[.?!]) | (?=Tutor|Teacher|Student))(?=\w+: ))")
# Slack, Teams and Discord put the name and the time on a line above the message.
_NAME_ABOVE = re.compile(rf"\n({_LABEL})(?: +—)? +(?:(?:Today|Yesterday) at )?\[?((?=\S*:|\S*/){_TIME})\]? *\n+")
_DATED = rf"\n(?=\[?\d{{1,4}}[/.-]\d\d?[/.-]\d){_TIME_BEFORE}"
_TIMED_LINE = re.compile(_DATED)
_NOTICE = re.compile(
    rf"{_DATED}(?:[^:\n]*|[^:\n]*: (?:This message was deleted|You deleted this message|Messages and calls are end).*)"
    r"(?=\n|$)"
)
_SYSTEM_OR_TOOL = re.compile(r"\n(?:System|Tool): ")
_SPEAKS = re.compile(rf"\n *(?i:{'|'.join(sorted(speakers.ROLES))}) ?:")
_MOST_TITLE_LINES = 4
_TEMPLATE_ROLE = re.compile(
    r"(?:<\|im_start\|>|<\|start_header_id\|>|<\|header_start\|>|<start_of_turn>|<\|start\|>|<[|｜])"
    r"(system|developer|user|assistant|model|tool|ipython|User|Assistant)\b"
    r"(?:<\|end_header_id\|>|<\|header_end\|>|<\|im_sep\|>|<\|message\|>|[|｜]>)?"
)
_INSTRUCTION_MARKS = {"<<SYS>>": "<|system|>", "<</SYS>>": "<|user|>", "[INST]": "<|user|>", "[/INST]": "<|assistant|>"}


def from_history(
    history: object, problem: str | None = None, tutor_speakers: tuple[str, ...] = (), awaits_reply: bool = True
) -> Dialogue:
    """Without `awaits_reply`, it is a whole chat."""
    if type(history) in (int, float):
        history = str(history)
    if isinstance(history, list) and history and all(isinstance(line, str) and ":" in line for line in history):
        history = "\n".join(history)
    if isinstance(history, str):
        read = _from_text if tally.is_collecting() else _from_text_cached
        return read(check_length(history, "history", limits.HISTORY_CHARS), problem, tutor_speakers, awaits_reply)
    if isinstance(history, list):
        return from_turns(read_messages(history, tutor_speakers)[0], problem)
    raise RowError(f"the history is {brief(history)}. It must be text or a list of messages.")


def _as_lines(history: str) -> str:
    """With a line break first, each speaker before a colon, and no notice of the chat's own program."""
    text = "\n" + tidy(history if history.isascii() else history.replace("\u200e", ""))
    if _NAME_ABOVE.match(text) and len(_NAME_ABOVE.findall(text)) > 1:
        text = _NAME_ABOVE.sub(r"\n[\2] \1: ", text)
    if _TIMED_LINE.match(text) and _NOTICE.search(text):
        tally.unwrapped("a chat's notices")
        text = _NOTICE.sub("", text)
    if text.startswith("\nSystem: ") and _SPEAKS.search(text):
        tally.unwrapped("a system prompt")
        parts = _SYSTEM_OR_TOOL.split(text)
        text = "".join(part[found.start() :] for part in parts if (found := _SPEAKS.search(part)))
    return text


def _openings(text: str, named: tuple[str, ...], awaits_reply: bool) -> list[re.Match[str]]:
    """Where each turn opens. Where turns have times, a line without one goes on with the turn before it."""
    timed = list(_TIMED.finditer(text)) if _TIMED.match(text) else []
    if len(timed) > 1:
        return timed
    lines = list((_LABELLED if text.count("\n") > 1 else _INLINE).finditer(text))
    # In "the ratio 3:4", the colon ends no label.
    lines = [own for own in lines if text[own.end() : own.end() + 1].isspace() or speakers.known_role(own[1])]
    found = speakers.speakers_among([own[1] for own in lines], text, named, awaits_reply)
    lines = [own for own in lines if own[1] in found]
    if any(speakers.known_role(name) or name.casefold() in named for name in found):
        return lines
    # Names alone make a chat if they open it, or come again below a title.
    opens = len(found) > 1 and text.count("\n", 0, lines[0].start()) <= _MOST_TITLE_LINES * (len(lines) > len(found))
    return lines if opens else []


def is_a_chat(text: str, may_have_title: bool) -> bool:
    """Whether it opens with a speaker, and has another turn."""
    lines = _as_lines(text)
    openings = _openings(lines, (), awaits_reply=False)
    return len(openings) > 1 and lines.count("\n", 0, openings[0].start()) <= _MOST_TITLE_LINES * may_have_title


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


def _from_text(history: str, problem: str | None, named: tuple[str, ...], awaits_reply: bool) -> Dialogue:
    if messages := _in_template(history):
        return from_turns(read_messages(messages, named)[0], problem)
    text = _as_lines(history)
    openings = _openings(text, named, awaits_reply)
    tutors = speakers.tutors_among([own[1] for own in openings], named)
    edges = [*(own.start() for own in openings), len(text)]
    # Text without speakers is the student's; text before the first speaker sets the problem.
    turns = [Turn("tutor" if openings else "student", text[: edges[0]].strip())]
    for opening, end in zip(openings, edges[1:], strict=True):
        role = speakers.role_of(opening[1], tutors)
        said = text[opening.end() : end]
        turns.append(Turn(role, (without_reasoning(said) if role == "tutor" else said).strip()))
    return from_turns(turns, problem)


_from_text_cached = lru_cache(maxsize=64)(_from_text)
