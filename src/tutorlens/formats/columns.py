"""Find tutorlens's fields among a file's columns."""

import ast
import difflib
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from tutorlens.core import limits
from tutorlens.core.dialogues import check_length
from tutorlens.core.errors import RowError, TutorlensError, brief, listing, unknown
from tutorlens.core.messages import opened, read_as, talkers
from tutorlens.core.tasks import Tasks, fold_name
from tutorlens.formats import json_rows

# A field's own name wins. Among the other names of one tier, two at once are ambiguous.
ALIASES: dict[str, tuple[tuple[str, ...], ...]] = {
    "history": (
        ("conversation_history", "dialogue_history", "chat_history"),
        ("context", "input", "prompt"),
        ("request",),
    ),
    "reply": (("response", "tutor_response", "tutor_reply"), ("output", "completion"), ("choices",), ("candidates",)),
    "messages": (("conversations", "conversation", "dialogue", "chat"), ("contents",)),
    "speaker": (("role",), ("from", "author", "sender", "who")),
    "text": (("utterance", "message", "content"),),
    "dialogue_id": (
        ("conversation_id",),
        ("session_id",),
        ("session",),
        ("thread_id", "chat_id", "transcript_id"),
        ("trace_id",),
        ("id",),
    ),
    "tutor": (("tutor_name", "tutor_id"), ("model", "model_name")),
    "reference": (("reference_solution", "reference_answer", "ground_truth", "ground_truth_solution"),),
    "problem": (),
    "applicable": (),
    "student_state": (),
    "turn": (("turn_index", "turn_number"), ("timestamp", "created_at")),
}
SYSTEM = "system"
ERROR = "error"
# Where a trace says what kind of step a row is.
STEP_KINDS = ("type", "run_type", "span_kind")
_TELLING = frozenset({SYSTEM, ERROR, "statusMessage", *STEP_KINDS})
_SPEAKING_ROLES = ("user", "assistant", "student", "tutor")
_REPLY_FIELDS, _TURN_FIELDS = ("history", "reply", "messages"), ("speaker", "text", "turn")
# An object, a list of them, or a list of sentences.
_OPENS_OBJECT = re.compile(r"""\s*(?:(?:\[\s*)?\{\s*|\[\s*(?=.[^"'\s]+ (?s:.*)["']\s*\]\s*$))(["'])""")
_ESCAPE = re.compile(r'\\(?:[n"]|u[0-9a-f]{4})')
_REPLY_COLUMN = "reply column"
_LONGEST_NAME = 100
_NEAR_MISS = 0.85
# In a table with a speaker column, these names mean something else.
_TRANSCRIPT_ALIASES = {
    "text": (*ALIASES["text"], ("dialogue", "transcript", "said")),
    "dialogue_id": (*ALIASES["dialogue_id"][:-1], ("conversation",), ("lesson_id",), ("lesson",), ("id",)),
}
# In a teacher's sheet, which has no history, the question and the pupil's answer make one.
_MARKING_ALIASES = {
    "history": (("student_answer", "pupil_answer", "student_response", "pupil_response"),),
    "reply": (("feedback", "ai_feedback", "tutor_feedback", "teacher_feedback"), *ALIASES["reply"]),
    "problem": (("question",),),
    "reference": (*ALIASES["reference"], ("correct_answer", "right_answer")),
}


def _squash(name: object) -> str:
    """`dialogueId`, `Dialogue ID` and `dialogue_id` are one name."""
    return _squashed(str(name)[:200])


@lru_cache(maxsize=4096)
def _squashed(name: str) -> str:
    return fold_name(name).replace("_", "")


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and math.isnan(value))


def structured(value: Any) -> Any:
    """Parse a cell that holds an object or a list of them, as JSON or as pandas writes it. Other values stay."""
    if not isinstance(value, str) or not (opening := _OPENS_OBJECT.match(value)):
        return value
    if opening[1] == '"':
        try:
            return json_rows.parse(value)
        except RowError as error:
            raise RowError(f"the cell {brief(value)} {error}") from None
    try:
        return json_rows.parse(json.dumps(ast.literal_eval(check_length(value.strip(), "cell", limits.HISTORY_CHARS))))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise RowError(f"the cell {brief(value)} is neither JSON nor a Python literal. Save it as JSON.") from None


def unquoted(value: Any) -> Any:
    """Trace exports write text, and even JSON, as a JSON string, which shows in its escapes."""
    if isinstance(value, str) and value[:1] == value[-1:] == '"' and _ESCAPE.search(value):
        with suppress(RowError):
            return unquoted(json_rows.parse(value))
    return value


@dataclass(frozen=True)
class Selector:
    """Where `--column FIELD=PATH` or `FIELD=PATH:PATTERN` finds a value."""

    path: str
    pattern: re.Pattern[str] | None = None

    @classmethod
    def parse(cls, text: str) -> "Selector":
        path, _, pattern = text.partition(":")
        try:
            return cls(path.strip(), re.compile(pattern) if pattern else None)
        except re.error as error:
            raise TutorlensError(f"--column: {brief(pattern)} is not a regular expression ({error}).") from None

    def select(self, cells: Mapping[str, Any]) -> Any:
        value = follow(cells, self.path)
        if self.pattern is None or value is None:
            return value
        match = self.pattern.search(str(value))
        return match[min(1, self.pattern.groups)] if match else None


Chosen = Mapping[str, str | Selector | Sequence[str | Selector]]


def _selectors(given: str | Selector | Sequence[str | Selector]) -> list[Selector]:
    listed = [given] if isinstance(given, str | Selector) else given
    return [Selector.parse(own) if isinstance(own, str) else own for own in listed]


def follow(value: Any, path: str) -> Any:
    """The value at a dotted path, or None. A key may itself hold dots, and a cell may hold JSON."""
    with suppress(RowError):
        value = structured(unquoted(value))
    if isinstance(value, list):
        index, _, rest = path.partition(".")
        if re.fullmatch(r"-?\d+", index) and -len(value) <= int(index) < len(value):
            return follow(value[int(index)], rest) if rest else value[int(index)]
    elif isinstance(value, Mapping):
        keys = {_squash(key): key for key in value}
        parts = path.split(".")
        for count in range(len(parts), 0, -1):
            if (key := keys.get(_squash(".".join(parts[:count])))) is not None:
                return follow(value[key], ".".join(parts[count:])) if parts[count:] else value[key]
    return None


@dataclass(frozen=True)
class Layout:
    """Which column gives each field and label, for rows with one set of columns."""

    fields: dict[str, str]
    selectors: dict[str, Selector]
    labels: tuple[str, ...]
    others: tuple[str, ...]
    # Where each message of a list has its speaker and its text, if not in the usual keys.
    message_keys: dict[str, Selector]

    @cached_property
    def is_plain(self) -> bool:
        usual = {"history", "reply"} <= self.fields.keys() <= {"history", "reply", "dialogue_id", "tutor", "reference"}
        return usual and not (self.selectors or self.message_keys) and _TELLING.isdisjoint(self.others)

    def has(self, *names: str) -> bool:
        return all(name in self.fields or name in self.selectors for name in names)

    def get(self, cells: Mapping[str, Any], name: str) -> Any:
        if name in self.fields:
            return cells[self.fields[name]]
        return self.selectors[name].select(cells) if name in self.selectors else None


class Columns:
    """The user's `--column` choices, with the usual names for the rest."""

    def __init__(self, chosen: Chosen, tasks: Tasks) -> None:
        self._aliases = {**ALIASES, **dict.fromkeys(tasks, ())}
        self._tasks = tasks
        for name in chosen:
            if name not in self._aliases:
                raise TutorlensError("--column: " + unknown("field", name, self._aliases))
        each = {name: _selectors(own) for name, own in chosen.items()}
        self.selectors = {name: own[0] for name, own in each.items() if own}
        #: With several, each column holds one tutor's replies.
        self.replies = each.pop("reply", [])
        if any(len(own) > 1 for own in each.values()) or (len(self.replies) > 1 and "tutor" in each):
            raise TutorlensError("--column: only reply may be given twice, and then its columns name the tutors.")
        if len(self.replies) > 1:
            self.selectors |= {"reply": Selector(self.replies[0].path), "tutor": Selector(_REPLY_COLUMN)}
        self._known = {_squash(alias) for name, tiers in self._aliases.items() for alias in sum(tiers, (name,))}
        self._known |= {_squash(alias) for tiers in _MARKING_ALIASES.values() for alias in tiers[0] + tiers[-1]}
        self._known |= {_squash(part) for s in self.selectors.values() for part in (s.path, s.path.split(".")[0])}
        self._layouts: dict[tuple[str, ...], Layout] = {}

    @property
    def uses_system(self) -> bool:
        return any(selector.path == SYSTEM for selector in self.selectors.values())

    def named(self, cells: Mapping[str, Any], paths: Iterable[str]) -> set[str]:
        """The row's columns that are at these paths, or at any tutor's replies."""
        wanted = set(map(_squash, (*paths, *(own.path for own in self.replies))))
        return {name for name in cells if _squash(name) in wanted}

    def by_tutor(self, cells: dict[str, Any]) -> list[dict[str, Any]]:
        """A row for each column of replies."""
        taken = self.named(cells, ())
        for own in self.replies:
            if _squash(own.path) not in map(_squash, taken) and own.select(cells) is None:
                raise RowError(f"there is no column {brief(own.path)}; found: {listing(cells)}. Check its name.")
        shared = {name: cell for name, cell in cells.items() if name not in taken}
        return [shared | {self.replies[0].path: own.select(cells), _REPLY_COLUMN: own.path} for own in self.replies]

    def header_score(self, cells: Sequence[Any]) -> int:
        return len(self._known.intersection(map(_squash, cells)))

    def is_header(self, cells: Sequence[Any]) -> bool:
        """Whether a row names the columns that are needed. A lone word such as "chat" may as well be a value."""
        names = tuple(cell.strip() for cell in cells if isinstance(cell, str) and 0 < len(cell) < _LONGEST_NAME)
        if len(names) > 1 and not {"messages", "conversations"}.isdisjoint(names):
            return True
        if self.header_score(names) < 2:
            return False
        try:
            layout = self.layout(names)
        except RowError:  # two names for one field, which reading the rows explains
            return self.header_score(names) > 2
        return layout.has("history", "reply") or layout.has("speaker", "text")

    def near_misses(self, names: Iterable[str]) -> dict[str, str]:
        """For each unread column that looks like a mistyped field or task: that field or task."""
        known = {_squash(alias): name for name, tiers in self._aliases.items() for alias in sum(tiers, (name,))}
        found = {}
        for name in names:
            nearest = difflib.get_close_matches(_squash(name), known, n=1, cutoff=_NEAR_MISS)
            if nearest and _squash(name) not in known:
                found[name] = known[nearest[0]]
        return found

    def layout(self, names: tuple[str, ...]) -> Layout:
        if names not in self._layouts:
            if len(self._layouts) > 1000:
                self._layouts.clear()
            self._layouts[names] = self._resolve(names)
        return self._layouts[names]

    def _aliases_for(self, present: set[str], has_chosen_speaker: bool) -> dict[str, tuple[tuple[str, ...], ...]]:
        """A table of turns and a table of replies have different fields."""
        turns = {
            name: tiers for name, tiers in (self._aliases | _TRANSCRIPT_ALIASES).items() if name not in _REPLY_FIELDS
        }

        def has(name: str, aliases: Mapping[str, tuple[tuple[str, ...], ...]]) -> bool:
            return not present.isdisjoint(map(_squash, sum(aliases[name], (name,))))

        has_own_history = has("history", ALIASES)
        has_replies = "messages" in present or (has_own_history and has("reply", ALIASES))
        if has_chosen_speaker or (has("speaker", turns) and not has_replies):
            return turns
        is_marking = has("history", _MARKING_ALIASES) and not (has_own_history or has("messages", ALIASES))
        aliases = self._aliases | _MARKING_ALIASES if is_marking else self._aliases
        return {name: tiers for name, tiers in aliases.items() if name not in _TURN_FIELDS}

    def _message_keys(self, names: tuple[str, ...]) -> dict[str, Selector]:
        """A chosen speaker or text that is no column of the row is a key of its messages."""
        present = set(map(_squash, names))
        return {
            field: selector
            for field, selector in self.selectors.items()
            if field in ("speaker", "text")
            and present.isdisjoint(map(_squash, (selector.path, selector.path.split(".")[0])))
        }

    def _resolve(self, names: tuple[str, ...]) -> Layout:
        message_keys = self._message_keys(names)
        selectors = {field: own for field, own in self.selectors.items() if field not in message_keys}
        taken = {_squash(selector.path) for selector in selectors.values() if not selector.pattern}
        free = [name for name in names if _squash(name) not in taken]
        fields: dict[str, str] = {}
        aliases = self._aliases_for(set(map(_squash, free)) | selectors.keys(), "speaker" in selectors)
        for field, tiers in aliases.items():
            if field in self.selectors:
                continue
            if field == "messages" and {"history", "reply"} <= fields.keys() | selectors.keys():
                continue
            for tier in ((field,), *tiers):
                found = [name for name in free if _squash(name) in map(_squash, tier)]
                if len(found) > 1:
                    raise RowError(f"{listing(found)} could each be the {field}. Choose with --column {field}=NAME.")
                if found:
                    fields[field] = found[0]
                    free.remove(found[0])
                    break
        labels = tuple(task for task in self._tasks if task in fields or task in selectors)
        return Layout(fields, selectors, labels, tuple(free), message_keys)


def system_prompt(cells: Mapping[str, Any], messages: object) -> str:
    """From the messages, or from the row's own `system` key, where Anthropic's API keeps it."""
    own = [{"role": SYSTEM, "content": cells[SYSTEM]}] if isinstance(cells.get(SYSTEM), str | list) else []
    listed = messages if isinstance(messages, list) else []
    unusual = [item for item in listed if not (type(item) is dict and item.get("role") in _SPEAKING_ROLES)]
    return read_as(own + [item for item in map(opened, unusual) if not talkers([item])], ())[1]
