"""Rows from a conversation that is no table: WebVTT captions, or a chat saved as text."""

import re
from collections.abc import Iterator, Sequence

from tutorlens.core import limits
from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.histories import is_a_chat
from tutorlens.formats.source import NOT_TEXT, Row, Source, is_valid_text

_NAMED = re.compile(r"([^\W\d][^:\n]{0,40}): +(.*)", re.DOTALL)
# Captions spend most of their characters on times.
_MOST_CHARS = 4 * limits.HISTORY_CHARS
_MOST_TITLE_LINES = 4


def opens_a_chat(name: str, head: Sequence[str]) -> bool:
    """Below a title too, unless that may be the header of a table whose cells hold chats."""
    may_be_table = name.lower().removesuffix(".gz").endswith((".csv", ".tsv")) or '"' in "".join(head[:2])
    starts = range(1 if may_be_table else _MOST_TITLE_LINES + 1)
    return any(is_a_chat("\n".join(head[start:])) for start in starts)


def _whole(source: Source) -> str:
    text = ""
    for line in source.lines():
        text += line
        if len(text) > _MOST_CHARS:
            raise TutorlensError(f"{source.name}: is too long for one conversation. Save each in a file of its own.")
    if not is_valid_text(text):
        raise TutorlensError(f"{source.name}: {NOT_TEXT}")
    return text


def chat_rows(source: Source) -> Iterator[Row]:
    yield Row(source.name, {"dialogue_id": source.name, "messages": _whole(source)})


def caption_rows(source: Source) -> Iterator[Row]:
    """A caption that names nobody goes on with the last speaker."""
    import html

    import webvtt

    text = _whole(source)
    try:
        captions = webvtt.from_string(text).captions
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise TutorlensError(f"{source.name}: is not valid WebVTT ({error}). Export it again.") from None
    # The library passes over a cue that it can't parse.
    if len(captions) < len(re.findall(r"^.*-->.*\n\s*?\S", text.replace("\r", ""), re.MULTILINE)):
        raise TutorlensError(f"{source.name}: a caption's times can't be read. Write them as 00:01:02.000.")
    speaker = None
    for caption in captions:
        said = html.unescape(" ".join(caption.text.split()))
        named = None if caption.voice else _NAMED.fullmatch(said)
        speaker = caption.voice or (named[1] if named else speaker)
        cells = {"dialogue_id": source.name, "speaker": speaker, "text": named[2] if named else said}
        nameless = RowError("the caption doesn't say who speaks. Export the captions with the speakers' names.")
        yield Row(f"{source.name}, at {caption.start}", cells if speaker else nameless)
