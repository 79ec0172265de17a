"""Read a history, written as text or as chat messages."""

import re
from functools import lru_cache

from tutorlens.core import layouts, limits, speakers, tally
from tutorlens.core.dialogues import check_length, from_turns
from tutorlens.core.errors import RowError, brief
from tutorlens.core.messages import read_messages
from tutorlens.core.records import Dialogue, Turn
from tutorlens.core.visible import without_reasoning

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
    if isinstance(history, int | float):
        history = str(history)
    if isinstance(history, list) and history and all(isinstance(line, str) and ":" in line for line in history):
        history = "\n".join(history)
    if isinstance(history, str):
        read = _from_text if tally.is_collecting() else _from_text_cached
        return read(check_length(history, "history", limits.HISTORY_CHARS), problem, tutor_speakers, awaits_reply)
    if isinstance(history, list):
        return from_turns(read_messages(history, tutor_speakers)[0], problem)
    raise RowError(f"the history is {brief(history)}. It must be text or a list of messages.")


def _openings(text: str, named: tuple[str, ...], awaits_reply: bool) -> list[re.Match[str]]:
    """Where each turn opens. Where turns have times, a line without one goes on with the turn before it."""
    timed = list(layouts.TIMED.finditer(text)) if layouts.TIMED.match(text) else []
    if len(timed) > 1:
        return timed
    lines = list((layouts.LABELLED if text.count("\n") > 1 else layouts.INLINE).finditer(text))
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
    lines = layouts.as_lines(text)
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
    text = layouts.as_lines(history)
    text, introduced = layouts.without_cast(text)
    named += introduced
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
