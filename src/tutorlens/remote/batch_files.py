"""Requests and their answers as files in OpenAI's Batch format."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tutorlens.core.errors import NoAnswerError, RowError, TutorlensError, brief
from tutorlens.formats import json_rows, results
from tutorlens.formats.source import open_source
from tutorlens.remote.calls import Calls, estimated_tokens
from tutorlens.remote.completions import Completion
from tutorlens.remote.server import Json

# OpenAI's limits for one batch.
_MOST_REQUESTS = 50_000
_MOST_BYTES = 200_000_000


class Written(NamedTuple):
    requests: int
    tokens: int
    # For a later file.
    left_over: int


def write(requests: Iterable[tuple[str, Json]], prefix: str, target: str, most_tokens: int | None) -> Written:
    """`prefix` names the model and the questions, so that another judge's output can't be taken for this one's."""
    count = tokens = size = left_over = 0
    with results.opened(target) as file:
        for name, body in requests:
            request = {"custom_id": f"{prefix}-{name}", "method": "POST", "url": "/v1/chat/completions", "body": body}
            line = msgspec.json.encode(request) + b"\n"
            own_tokens = estimated_tokens(body)
            if most_tokens and own_tokens > most_tokens:
                raise TutorlensError(f"one request has about {own_tokens:,} tokens. Raise --max-tokens.")
            has_room = count < _MOST_REQUESTS and size + len(line) <= _MOST_BYTES
            if has_room and tokens + own_tokens <= (most_tokens or math.inf):
                file.write(line)
                count += 1
                size += len(line)
                tokens += own_tokens
            else:
                left_over += 1
    return Written(count, tokens, left_over)


def _text(cells: dict[str, Any]) -> str:
    response = cells.get("response")
    if cells.get("error") or not isinstance(response, dict) or response.get("status_code", 200) != 200:
        raise NoAnswerError(f"the request failed: {brief(cells.get('error') or response, 200)}")
    try:
        return msgspec.convert(response.get("body"), Completion).text(may_be_reasoning=True)
    except msgspec.ValidationError:
        raise NoAnswerError("the response is not a chat completion") from None


def read(path: Path | str, calls: Mapping[str, Calls]) -> Iterator[tuple[str, NoAnswerError | None]]:
    """Cache a batch's answers, which come in any order. `calls` are by prefix.

    Yields each line's place, and why it was of no use.
    """
    with open_source(path) as source:
        for origin, cells in json_rows.rows(source):
            if isinstance(cells, RowError):
                raise TutorlensError(f"{origin}: {cells}")
            if not isinstance(cells.get("custom_id"), str) or cells.keys().isdisjoint(("response", "error")):
                raise TutorlensError(f"{origin}: is not a line of a batch's output. Give the file that came back.")
            own_prefix, _, name = cells["custom_id"].partition("-")
            if own_prefix not in calls:
                raise TutorlensError(
                    f"{origin}: answers another judge's request. "
                    "Give the --model, --rubric and request options that `batch write` had."
                )
            try:
                calls[own_prefix].keep(name, _text(cells))
            except NoAnswerError as error:
                yield origin, error
            else:
                yield origin, None
