"""Turn other tools' exports into native rows: nested lists, batch files, Inspect, promptfoo and branching chats."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from tutorlens.core import tally
from tutorlens.core.errors import RowError, TutorlensError, brief, listing
from tutorlens.core.values import first_of
from tutorlens.formats.columns import follow, structured
from tutorlens.formats.options import ReadLog
from tutorlens.formats.source import Row

Cells = dict[str, Any]
Converter = Callable[[Cells], Cells]

# A row with none of these keys is no export.
_MARKS = frozenset({"samples", "evalId", "promptIdx", "current_node", "custom_id", "key", "messagesTree", "eval"})
_REQUEST_KEYS = ("body", "request", "params")
_OPENS_REASONING = ("Thinking: ", "Redacted Thinking: ", "Reasoning: ", "<thinking>", "<think>")
_SIGNATURE = re.compile(r"\nSignature: \S*(?:\n\n|$)")
_PROMPTFOO_VARIABLES = ("reference", "problem", "student_state")


def _items(origin: str, name: str, items: Iterable[object]) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        cells = item if isinstance(item, dict) else RowError(f"is {brief(item)}, not an object.")
        yield Row(f"{origin}, {name} {number}", cells)


def _list_at(cells: Cells | RowError, path: str) -> object:
    try:
        return None if isinstance(cells, RowError) else structured(follow(cells, path))
    except RowError:
        return None


def nested(rows: Iterable[Row], path: str) -> Iterator[Row]:
    """The list at `path` in each row. Its items inherit the row's plain values, such as an id."""
    for origin, cells in rows:
        items = _list_at(cells, path)
        if isinstance(cells, RowError):
            yield Row(origin, cells)
        elif not isinstance(items, list):
            yield Row(origin, RowError(f"--rows {path} finds no list among the keys {listing(cells)}."))
        else:
            shared = {key: value for key, value in cells.items() if key != path and not isinstance(value, dict | list)}
            yield from _items(origin, "item", (shared | item if isinstance(item, dict) else item for item in items))


def _batch_id(cells: Cells) -> object:
    return first_of(cells, "custom_id", "key")


class Requests:
    """A batch's requests, to join to its output, which may come in several files."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._by_id: dict[str, tuple[str, Cells]] = {}
        self._answered: set[str] = set()
        for origin, cells in rows:
            if isinstance(cells, RowError) or _batch_id(cells) is None:
                raise TutorlensError(f"{origin}: is not a batch's request, which has a custom_id.")
            if str(_batch_id(cells)) in self._by_id:
                raise TutorlensError(f"{origin}: its custom_id is another request's too. Give one batch at a time.")
            self._by_id[str(_batch_id(cells))] = origin, cells

    def joined(self, rows: Iterable[Row]) -> Iterator[Row]:
        for origin, cells in rows:
            if isinstance(cells, RowError):
                yield Row(origin, cells)
            elif (name := str(_batch_id(cells))) in self._by_id:
                self._answered.add(name)
                yield Row(origin, self._by_id[name][1] | cells)
            else:
                yield Row(origin, RowError("answers no request in --requests."))

    def unanswered(self) -> Iterator[Row]:
        """As failed requests."""
        for name, (origin, cells) in self._by_id.items():
            if name not in self._answered:
                yield Row(origin, cells | {"response": None, "error": "the batch's output has no answer to it"})


def _batch_row(cells: Cells) -> Cells:
    request = first_of(cells, *_REQUEST_KEYS)
    if not isinstance(request, dict):
        raise RowError("this is a batch's output, and the histories are in its request file. Add --requests FILE.")
    rest = {key: value for key, value in cells.items() if key not in (*_REQUEST_KEYS, "id", "response", "result")}
    reply = first_of(cells, "response", "result")
    if reply is None and cells.get("status"):
        rest["error"] = rest.pop("status")
    return {"dialogue_id": _batch_id(cells), "history": request, "reply": reply, "model": request.get("model")} | rest


def _is_batch_row(cells: Cells) -> bool:
    has_answer = "response" in cells or "result" in cells or isinstance(first_of(cells, "error", "status"), dict)
    is_bare = cells.keys() <= {"id", "custom_id", "key", "response", "result", "error", "status"}
    has_request = isinstance(first_of(cells, *_REQUEST_KEYS), dict)
    return has_answer and _batch_id(cells) is not None and (is_bare or has_request)


def without_thinking(output: Any) -> Any:
    """promptfoo writes a model's reasoning before its reply, with only a line break between them."""
    if not (isinstance(output, str) and output.startswith(_OPENS_REASONING)):
        return output
    _, *after_signature = _SIGNATURE.split(output)
    if output.startswith("<") and not after_signature:
        return output
    tally.unseen("reasoning")
    if after_signature:
        return after_signature[-1]
    _, *paragraphs = re.split(r"\n+" if output.startswith("Reasoning: ") else r"\n{2,}", output.strip())
    if len(paragraphs) > 1:
        raise RowError(
            "promptfoo has put the model's reasoning before its reply, and where that ends can't be told. "
            "Set `showThinking: false` in the provider's config."
        )
    return paragraphs[0] if paragraphs else ""


def _provider(result: Cells) -> object:
    return follow(result, "provider.label") or follow(result, "provider.id")


def _promptfoo_row(result: Cells, names_provider: bool = True) -> Cells:
    variables = result.get("vars") or {}
    prompt = follow(result, "prompt.label")
    output = follow(result, "response.output")
    return {
        "history": variables.get("history") or follow(result, "prompt.raw"),
        "reply": without_thinking(output),
        "tutor": f"{prompt} / {_provider(result)}" if names_provider else prompt,
        **{name: variables.get(name) for name in _PROMPTFOO_VARIABLES},
        "vars": {name: value for name, value in variables.items() if name != "history"},
        "error": (follow(result, "response.error") or result.get("error")) if output is None else None,
    }


def _inspect_row(sample: Cells, log: Cells) -> Cells:
    """A sample's messages hold its output."""
    target = sample.get("target")
    row = {
        "dialogue_id": sample.get("id"),
        "tutor": follow(log, "eval.model"),
        "reference": target[0] if isinstance(target, list) and target else target or None,
        "metadata": sample.get("metadata"),
    }
    chat = sample.get("messages") or sample.get("input")
    if sample.get("error"):
        return row | {"history": chat, "reply": None, "error": sample["error"]}
    return row | {"messages": chat}


def _branch(nodes: Mapping[Any, Any], leaf: object, parent_key: str) -> list[Any]:
    path: list[Any] = []
    while isinstance(leaf, str) and isinstance(nodes.get(leaf), dict) and len(path) < len(nodes):
        path.append(nodes[leaf])
        leaf = nodes[leaf].get(parent_key)
    if len(path) < len(nodes):
        tally.unwrapped("a chat's other branches")
    return path[::-1]


def _chatgpt_row(cells: Cells) -> Cells:
    chat = []
    for node in _branch(cells["mapping"], cells["current_node"], "parent"):
        message = node.get("message")
        kind = follow(message, "content.content_type")
        is_shown = follow(message, "recipient") in (None, "all") and kind in ("text", "multimodal_text")
        if is_shown and isinstance(parts := follow(message, "content.parts"), list):
            texts = [part if isinstance(part, str) else follow(part, "text") or "[image]" for part in parts]
            chat.append({"role": follow(message, "author.role"), "content": texts})
    return {"dialogue_id": first_of(cells, "conversation_id", "id"), "messages": chat, "title": cells.get("title")}


def last_branch(chat: list[Any]) -> list[Any]:
    """Where messages name their parents, a regenerated reply stands beside the one that it replaced."""
    last = chat[-1] if chat else None
    for own_key, parent_key in (("messageId", "parentMessageId"), ("id", "parentId")):
        if isinstance(last, dict) and last.get(parent_key) and all(isinstance(own, dict) for own in chat):
            branch = _branch({str(own.get(own_key)): own for own in chat}, str(last.get(own_key)), parent_key)
            return branch if len(branch) > 1 else chat
    return chat


def _librechat_row(cells: Cells) -> Cells:
    chat = []
    branches = cells["messagesTree"]
    while isinstance(branches, list) and branches and isinstance(branches[-1], dict):
        if len(branches) > 1:
            tally.unwrapped("a chat's other branches")
        chat.append({key: value for key, value in branches[-1].items() if key != "children"})
        branches = branches[-1].get("children")
    return {key: value for key, value in cells.items() if key != "messagesTree"} | {"messages": chat}


def _inspect_samples(origin: str, cells: Cells, log: ReadLog) -> list[Any]:
    """A run that failed or was stopped holds only the samples that it got to."""
    samples = cells.get("samples") or []
    if cells.get("status") not in (None, "success"):
        what = f"missing from a run with the status {brief(cells['status'])}, which holds {len(samples):,}"
        log.leave_out(f"{origin}, any further sample", what, may_hold_replies=True)
    return list(samples)


def _rows_of(origin: str, cells: Cells, log: ReadLog) -> Iterator[tuple[Row, Converter | None]]:
    if isinstance(cells.get("eval"), dict) and isinstance(cells.get("samples", [] if "plan" in cells else None), list):
        samples = _items(origin, "sample", _inspect_samples(origin, cells, log))
        yield from ((row, partial(_inspect_row, log=cells)) for row in samples)
    elif isinstance(cells.get("messagesTree"), list):
        yield Row(origin, cells), _librechat_row
    elif "evalId" in cells and isinstance(results := follow(cells, "results.results"), list):
        convert = partial(_promptfoo_row, names_provider=len({str(_provider(own)) for own in results}) > 1)
        yield from ((row, convert) for row in _items(origin, "result", results))
    elif "promptIdx" in cells and "vars" in cells:
        yield Row(origin, cells), _promptfoo_row
    elif "current_node" in cells and isinstance(cells.get("mapping"), dict):
        yield Row(origin, cells), _chatgpt_row
    else:
        yield Row(origin, cells), _batch_row if _is_batch_row(cells) else None


def as_native(rows: Iterable[Row], log: ReadLog) -> Iterator[Row]:
    for outer in rows:
        if isinstance(outer.cells, RowError) or _MARKS.isdisjoint(outer.cells):
            yield outer
            continue
        for (origin, cells), convert in _rows_of(outer.origin, outer.cells, log):
            try:
                cells = convert(cells) if convert and isinstance(cells, dict) else cells
            except RowError as error:
                cells = error
            yield Row(origin, cells)
