"""Rows from a conversation that is no table: WebVTT or SubRip captions, or a chat saved as text."""

import html
import io
import re
from collections.abc import Iterator, Sequence

from tutorlens.core import limits
from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.histories import is_a_chat
from tutorlens.core.speakers import may_be_name
from tutorlens.formats.source import Row, Source

_NAMED = re.compile(r"(?:- |>> )?([^:\n]{1,40}): +(.*)", re.DOTALL)
# A line of times, unless a blank line and then the next cue follow it.
_CUE_WITH_TEXT = re.compile(r"^.*-->.*\n(?![ \t]*\n\s*+(?:.*\n)?.*-->)\s*+\S", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? +([^<>\n]+)>")
# The library takes all between < and > for a tag, which would eat "x < 3 and y > 2".
_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang)(?:\.[\w.-]+)?>|<lang [\w-]+>|<[\d:]+\.\d{3}>")
# Captions spend most of their characters on times.
_MOST_CHARS = 4 * limits.HISTORY_CHARS


def opens_a_chat(name: str, head: Sequence[str]) -> bool:
    """Below a title too, unless that may be the header of a table whose cells hold chats."""
    may_be_table = name.lower().removesuffix(".gz").endswith((".csv", ".tsv")) or '"' in "".join(head[:2])
    return is_a_chat("\n".join(head), may_have_title=not may_be_table)


def _whole(source: Source) -> str:
    text = ""
    for line in source.lines():
        text += line
        if len(text) > _MOST_CHARS:
            raise TutorlensError(f"{source.name}: is too long for one conversation. Save each in a file of its own.")
    return text


def chat_rows(source: Source) -> Iterator[Row]:
    yield Row(source.name, {"dialogue_id": source.name, "messages": _whole(source)})


def _speeches(cue: str) -> list[tuple[str | None, str]]:
    """Who speaks, if the cue says so, and what is said. One cue may hold several speakers."""
    found: list[tuple[str | None, str]] = []
    for line in _VOICE.sub(r"\n\g<0>", cue).splitlines():
        voice = _VOICE.match(line)
        said = html.unescape(" ".join(_TAG.sub("", line[voice.end() :] if voice else line).split()))
        named = None if _VOICE.search(cue) else _NAMED.fullmatch(said)
        if voice:
            found.append((html.unescape(voice[1]), said))
        elif named and may_be_name(named[1]):
            found.append((named[1], named[2]))
        elif said:
            speaker, earlier = found.pop() if found else (None, "")
            found.append((speaker, f"{earlier} {said}".strip()))
    return found


def caption_rows(source: Source) -> Iterator[Row]:
    """A caption that names nobody goes on with the last speaker."""
    import webvtt

    text = _whole(source)
    try:
        captions = webvtt.from_buffer(
            io.StringIO(text, None), format="vtt" if text.startswith("WEBVTT") else "srt"
        ).captions
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise TutorlensError(f"{source.name}: is not valid captions ({error}). Export it again.") from None
    # The library passes over a cue that it can't parse.
    if sum(bool(own.raw_text.strip()) for own in captions) < len(_CUE_WITH_TEXT.findall(text.replace("\r", ""))):
        raise TutorlensError(f"{source.name}: a caption's times can't be read. Write them as 00:01:02.000.")
    speaker = None
    for caption in captions:
        for named, said in _speeches(caption.raw_text):
            speaker = named or speaker
            cells = {"dialogue_id": source.name, "speaker": speaker, "text": said}
            nameless = RowError("the caption doesn't say who speaks. Export the captions with the speakers' names.")
            yield Row(f"{source.name}, at {caption.start}", cells if speaker else nameless)
