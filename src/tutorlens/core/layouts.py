"""Bring the layouts of a chat in text to one: a label and a colon before each turn."""

import re

from tutorlens.core import speakers, tally
from tutorlens.core.dialogues import tidy

_TIME = (
    r"(?:\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? |\d{4}-\d\d-\d\dT)?\d\d?[:.]\d\d(?:[:.]\d{2,3}){0,2}Z?(?:\s?[AaPp]\.?[Mm]\.?)?"
)
_TIME_BEFORE = rf"(?:[\[(]{_TIME}[\])] *|{_TIME}[ \t]+(?:[-–] )?)"
_TIME_AFTER = rf" ?[\[(]{_TIME}[\])]"
_LABEL = r"[^\s:*][^\n:*]{0,40}?"


def _line_of(opening: str) -> re.Pattern[str]:
    """A label opens a line, perhaps in bold or as a heading, and with a time before or after."""
    return re.compile(rf"{opening}(?:\*\*)?({_LABEL})(?:\*\*)?(?:{_TIME_AFTER})? ?[:：](?:\*\*(?!\S))?")


LABELLED = _line_of(rf"\n *(?:#+ |{_TIME_BEFORE})?")
TIMED = _line_of(rf"\n *{_TIME_BEFORE}")
# A whole history may be typed on one line.
INLINE = _line_of(r"(?:\n(?=(?:[^\s:]+ ){0,2}[^\s:]+ ?:)|(?:(?<=[.?!]) | (?=Tutor|Teacher|Student))(?=\w+: ))")
# Slack, Teams and Discord put the name and the time on a line above the message.
_NAME_ABOVE = re.compile(rf"\n({_LABEL})(?: +—)? +(?:(?:Today|Yesterday) at )?\[?((?=\S*:|\S*/){_TIME})\]? *\n+")
_DATED = rf"\n(?=\[?\d{{1,4}}[/.-]\d\d?[/.-]\d){_TIME_BEFORE}"
_TIMED_LINE = re.compile(_DATED)
_NOTICE = re.compile(
    rf"{_DATED}(?:[^:\n]*|[^:\n]*: (?:This message was deleted|You deleted this message|Messages and calls are end).*)"
    r"(?=\n|$)"
)
_SYSTEM_OR_TOOL = re.compile(r"\n(?:System|Tool): ")
_ROLE = f"(?i:{'|'.join(sorted(speakers.ROLES))})"
_SPEAKS = re.compile(rf"\n *{_ROLE} ?:")
# Layouts that become "Name: text".
_ZOOM = re.compile(rf"\n({_TIME})\s+From +([^\n:]{{1,40}}?) +to +[^\n:]{{1,60}}:")
_ALONE_ON_A_LINE = re.compile(rf"\n(?:#+ )?(?:\*\*)?({_ROLE}|You|\w+ said)(?:\*\*)?:?(?=\n)")
_BULLET = re.compile(rf"\n[-*•>] +(?={_ROLE} ?:)")
_TIME_AND_NAME = re.compile(rf"\n(\[{_TIME}\] [^\n:]{{1,40}})(?=\n)")
_ESCAPED_BREAK = re.compile(rf"\\n(?={_ROLE}: )")
_CAST = re.compile(rf"\n({_ROLE}): *([^\n:]{{1,40}})(?=\n)")
_CHARS_OF_A_HEAD = 500


def _style(line: re.Match[str]) -> tuple[bool, bool]:
    return line[0].rstrip().endswith("]"), line[2][-1].isdigit()


def _with_names_from_above(text: str) -> str:
    """Only lines in the style of the first, since "Leeds 10:15" may be a timetable's."""
    first = _NAME_ABOVE.match(text)
    if not first or len(_NAME_ABOVE.findall(text)) < 2:
        return text
    return _NAME_ABOVE.sub(lambda own: f"\n[{own[2]}] {own[1]}: " if _style(own) == _style(first) else own[0], text)


def _with_colons(text: str) -> str:
    if _ZOOM.match(text):
        return _ZOOM.sub(r"\n[\1] \2:", text)
    if _BULLET.match(text):
        return _BULLET.sub("\n", text)
    if _TIME_AND_NAME.match(text):
        return _TIME_AND_NAME.sub(r"\n\1:", text)
    if _ALONE_ON_A_LINE.search(text, 0, _CHARS_OF_A_HEAD) and len(set(_ALONE_ON_A_LINE.findall(text))) > 1:
        return _ALONE_ON_A_LINE.sub(lambda own: "\nYou said:" if own[1] == "You" else f"\n{own[1]}:", text)
    return _with_names_from_above(text)


def as_lines(history: str) -> str:
    """With a line break first, each speaker before a colon, and no notice of the chat's own program."""
    text = "\n" + tidy(history if history.isascii() else history.replace("\u200e", ""))
    if "\\n" in text:
        text = _ESCAPED_BREAK.sub("\n", text)
    if _SPEAKS.match(text):
        return text
    text = _with_colons(text)
    if _TIMED_LINE.match(text) and _NOTICE.search(text):
        tally.unwrapped("a chat's notices")
        text = _NOTICE.sub("", text)
    if text.startswith("\nSystem: ") and _SPEAKS.search(text):
        tally.unwrapped("a system prompt")
        parts = _SYSTEM_OR_TOOL.split(text)
        text = "".join(part[found.start() :] for part in parts if (found := _SPEAKS.search(part)))
    return text


def without_cast(text: str) -> tuple[str, tuple[str, ...]]:
    """A head such as "Tutor: Ms Lee" introduces a speaker. Also returns the tutors' names, case-folded."""
    tutors = []
    for line in _CAST.finditer(text[:_CHARS_OF_A_HEAD]):
        if f"\n{line[2]}:" in text and not speakers.known_role(line[2]):
            text = text.replace(line[0], "", 1)
            tutors += [line[2].casefold()] * (speakers.known_role(line[1]) == "tutor")
    return text, tuple(tutors)
