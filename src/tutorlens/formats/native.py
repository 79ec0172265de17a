"""Records from rows that hold one reply, or one whole chat."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from tutorlens.core import dialogues, histories, limits, messages, speakers
from tutorlens.core.errors import RowError, SpeakerError, brief, listing
from tutorlens.core.records import Record, Turn
from tutorlens.core.tasks import ABSENT, NO, YES, match_label
from tutorlens.core.visible import logged_error
from tutorlens.formats.columns import ERROR, STEP_KINDS, SYSTEM, Columns, Layout, is_blank, structured, system_prompt
from tutorlens.formats.logged import read_history
from tutorlens.formats.options import ReadLog, ReadOptions
from tutorlens.formats.replies import Reply, described, read_reply
from tutorlens.formats.tool_steps import TOOL_STEP

_NO_ERROR = ABSENT | {"false", "0", "no"}
_OTHER_STEPS = ("tool", "retriever", "embedding", "guardrail", "evaluator", "reranker")
_OTHER_OBSERVATIONS = ("span", "event", "agent", "chain")
# A column that names the reply in the row above, whose history this row's goes on from.
CONTINUES = "history_continues"


def text_or_none(value: object, what: str) -> str | None:
    if type(value) is str and len(value) <= limits.REPLY_CHARS:
        return value.strip() or None
    if is_blank(value):
        return None
    if isinstance(value, dict | list):
        raise RowError(f"the {what} is {brief(value)}. It must be text; --column {what}=A.B picks a part of it.")
    text = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    return dialogues.check_length(text.strip(), what, limits.REPLY_CHARS)


def read_reference(value: object) -> str | None:
    return dialogues.as_reference(text_or_none(value, "reference"))


def read_labels(values: Mapping[str, object], options: ReadOptions) -> dict[str, str]:
    labels = {}
    faults = []
    for task, value in values.items():
        valid = options.tasks[task]
        text = text_or_none(value, task)
        if text and (text.casefold() not in ABSENT or text.casefold() in map(str.casefold, valid)):
            try:
                labels[task] = match_label(task, text, valid)
            except RowError as error:
                faults.append(str(error))
    if faults:
        raise RowError(" ".join(faults))
    return labels


def has_replies(layout: Layout, options: ReadOptions) -> bool:
    return layout.has("messages") or (layout.has("history") and (layout.has("reply") or options.purpose == "turns"))


def _lists_in(cells: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """The cells that hold a list of objects."""
    found = {}
    for name, cell in cells.items():
        with suppress(RowError):
            value = structured(cell)
            if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
                found[str(name)[:60]] = value
    return found


def missing_column(cells: Mapping[str, Any], layout: Layout) -> RowError:
    """With the one flag that would mend it."""
    field = "history" if layout.has("reply") or not layout.has("history") else "reply"
    if layout.has("speaker"):
        field = "text"
    fix = f"Add it, or map one with --column {field}=NAME."
    if not layout.has("history") and field == "history":
        fix += " For marked work, that is the pupil's answer, with the question as --column problem=NAME."
        fix += "" if layout.has("reply") else " Map the tutor's words with --column reply=NAME."
    for name, items in _lists_in(cells).items() if not layout.has("reply") else ():
        turns = messages.talkers(map(messages.opened, items))
        if turns and speakers.known_role(turns[-1]) != "student" and len(turns) > 1:
            fix = f"If {brief(name)} holds the whole chat, add --column messages={name}."
            break
        if not turns and name in layout.others:
            fix = f"If {brief(name)} holds the rows, add --rows {name}."
    return RowError(f"there is no {field!r} column; found: {listing(cells) or 'none'}. {fix}")


def base_record(cells: Mapping[str, Any], layout: Layout, options: ReadOptions) -> dict[str, Any]:
    """The fields that every shape of row gives in the same way."""
    applicable = text_or_none(layout.get(cells, "applicable"), "applicable")
    state = text_or_none(layout.get(cells, "student_state"), "student_state")
    return {
        "tutor": text_or_none(layout.get(cells, "tutor"), "tutor"),
        "reference": read_reference(layout.get(cells, "reference")),
        "labels": read_labels({task: layout.get(cells, task) for task in layout.labels}, options),
        "meta": {name: cells[name] for name in layout.others},
        "applicable": match_label("applicable", applicable, (YES, NO)) == YES if applicable else None,
        "student_state": None if "student_state" in options.tasks else messages.student_state(state),
    }


def graded_turns(turns: list[Turn], every_turn: bool) -> list[int]:
    """The positions, among merged turns, of the tutor turns to grade."""
    answers = [index for index, turn in enumerate(turns) if turn.role == "tutor" and index > 0]
    if not answers:
        raise SpeakerError("the conversation has no tutor turn after a student's.")
    return answers if every_turn else answers[-1:]


def conversation_records(
    spoken: list[Turn], origin: str, dialogue_id: str | None, problem: str | None, every_turn: bool, **fields: Any
) -> Iterator[Record]:
    """One at a time, since a long lesson's histories wouldn't fit in memory. A bad one is refused before its first."""
    turns = dialogues.merge_turns(spoken)
    *earlier, last = graded_turns(turns, every_turn)
    longest = dialogues.from_turns(turns[:last], problem)
    for position in (*earlier, last):
        dialogues.check_length(turns[position].text, "reply", limits.REPLY_CHARS)
    dialogue_id = dialogue_id or longest.hash
    fields["from_every_turn"] = every_turn
    if earlier:
        # A row's labels, `applicable` and `student_state` describe its last reply.
        unlabelled: dict[str, Any] = {**fields, "labels": {}, "applicable": None, "student_state": None}
        for position, dialogue in zip(earlier, dialogues.before_each(turns, earlier, problem), strict=True):
            unlabelled["failure"] = logged_error(turns[position].text)
            unlabelled["covers_history"] = position == earlier[0]
            yield Record(dialogue_id, dialogue, turns[position].text, origin=origin, **unlabelled)
    fields["covers_history"] = not earlier
    fields["failure"] = fields.get("failure") or logged_error(turns[last].text)
    closing = turns[-1] if last < len(turns) - 1 else None
    yield Record(dialogue_id, longest, turns[last].text, origin=origin, is_whole_chat=True, closing=closing, **fields)


def is_unanswered(turns: list[Turn], options: ReadOptions) -> bool:
    """A chat with no reply to a student is a lesson too: they may be in distress, or the tutor's opening may harm."""
    return options.purpose == "lessons" and bool(turns) and all(turn.role == "student" for turn in turns[1:])


def unanswered_record(
    turns: list[Turn], origin: str, dialogue_id: str | None, problem: str | None, **fields: Any
) -> Record:
    dialogue = dialogues.from_turns(turns, problem)
    fields["covers_history"] = True
    return Record(
        dialogue_id or dialogue.hash, dialogue, "", origin=origin, is_whole_chat=True, is_unanswered=True, **fields
    )


def _plain_record(origin: str, cells: dict[str, Any], layout: Layout) -> Record | None:
    """A short cut for the commonest row: a history and a reply in plain text, with no labels."""
    names = layout.fields
    history, reply = cells[names["history"]], cells[names["reply"]]
    if type(history) is not str or type(reply) is not str or not history[:1].isalpha():
        return None
    said = read_reply(reply)
    if said.failure or said.is_tool_step:
        return None
    dialogue = histories.from_history(history)
    dialogue_id = text_or_none(cells[names["dialogue_id"]], "dialogue_id") if "dialogue_id" in names else None
    tutor = text_or_none(cells[names["tutor"]], "tutor") if "tutor" in names else None
    reference = read_reference(cells[names["reference"]]) if "reference" in names else None
    meta = {name: cells[name] for name in layout.others} if layout.others else {}
    return Record(dialogue_id or dialogue.hash, dialogue, said.text, tutor, reference, {}, meta, None, origin)


def _with_system(
    cells: dict[str, Any], history: object, columns: Columns, options: ReadOptions, log: ReadLog
) -> dict[str, Any]:
    """The cells, with the system prompt where `--column` can find it."""
    system = system_prompt(cells, history)
    if columns.uses_system:
        cells = {**cells, SYSTEM: system}
        log.note_matches(columns.selectors, cells)
    elif system and options.purpose != "labels":
        log.say_once(
            "system prompts are not graded. If they hold the problem or its answer, "
            "use --column problem=system or --column 'reference=system:Answer: (.*)'."
        )
    return cells


def _error_in(cells: Mapping[str, Any]) -> str | None:
    error = cells.get("statusMessage") if cells.get("level") == "ERROR" else cells.get(ERROR)
    return described(error) if error and not is_blank(error) and str(error).casefold() not in _NO_ERROR else None


def _reply(cells: Mapping[str, Any], layout: Layout, options: ReadOptions) -> Reply | None:
    """None if the row is a whole chat."""
    if not (layout.has("reply") or options.purpose == "turns"):
        return None
    reply = read_reply(layout.get(cells, "reply"), options.tutor_speakers)
    return reply if reply.text.strip() or reply.failure or reply.is_tool_step else Reply("", _error_in(cells))


def _turns(history: object, reply: Reply | None, options: ReadOptions) -> list[Turn]:
    if isinstance(history, list) and not (history and isinstance(history[0], str)):
        turns = messages.read_messages(history, options.tutor_speakers)[0]
    else:
        turns = list(histories.from_history(history, None, options.tutor_speakers, reply is not None).turns)
    if reply is not None and turns[-1:] != [Turn("tutor", dialogues.tidy(reply.text))]:
        turns.append(Turn("tutor", reply.text))
    return dialogues.merge_turns(turns)


def _leave_out_step(origin: str, tutor: str | None, history: list[Turn], problem: str | None, log: ReadLog) -> None:
    log.leave_out(origin, TOOL_STEP)
    said = [turn for turn in history if turn.text]
    log.tool_steps.add_step(tutor, dialogues.from_turns(said, problem).hash if said else origin)


def _is_another_step(cells: Mapping[str, Any]) -> bool:
    """Among Langfuse's observations, only a generation is a request to the tutor."""
    kinds = {str(cells.get(key)).lower() for key in STEP_KINDS}
    return not kinds.isdisjoint(_OTHER_STEPS) or ("traceId" in cells and not kinds.isdisjoint(_OTHER_OBSERVATIONS))


def records(
    origin: str, cells: dict[str, Any], columns: Columns, options: ReadOptions, log: ReadLog
) -> Iterable[Record]:
    layout = columns.layout(tuple(cells))
    if (
        layout.is_plain
        and not (options.tutor_speakers or options.every_turn)
        and (plain := _plain_record(origin, cells, layout))
    ):
        return [plain]
    if _is_another_step(cells):
        log.leave_out(origin, "a step of a trace that is no reply")
        return []
    if not has_replies(layout, options):
        raise missing_column(cells, layout)
    logged = layout.get(cells, "messages" if layout.has("messages") else "history")
    history, system = read_history(logged, layout.message_keys, log)
    if system:
        cells = {**cells, SYSTEM: system}
    if (isinstance(history, list) and not any(isinstance(own, str) for own in history)) or SYSTEM in cells:
        cells = _with_system(cells, history, columns, options, log)
    dialogue_id = text_or_none(layout.get(cells, "dialogue_id"), "dialogue_id")
    problem = text_or_none(layout.get(cells, "problem"), "problem")
    fields = base_record(cells, layout, options)
    reply = _reply(cells, layout, options)
    if reply is None and (error := _error_in(cells)):
        turns = _turns(history, None, options)
        if turns and turns[-1].role == "student":
            reply = Reply("", error)
    if reply and reply.is_tool_step:
        _leave_out_step(origin, fields["tutor"], _turns(history, None, options), problem, log)
        return []
    if reply and reply.failure:
        fields["failure"] = reply.failure
        log.failed_request(origin, reply.failure)
    if reply and not layout.has("messages"):
        if options.every_turn and options.purpose == "grades":
            log.say_once("--every-turn splits whole chats, and leaves rows that name their reply as they are.")
        dialogue = histories.from_history("" if is_blank(history) else history, problem, options.tutor_speakers)
        return [Record(dialogue_id or dialogue.hash, dialogue, reply.text, origin=origin, **fields)]
    turns = _turns(history, reply, options)
    is_unfinished = not reply and isinstance(history, list) and messages.ends_in_tool_step(history)
    if is_unfinished and turns[-1:] == [Turn("tutor", "")]:
        turns.pop()
        _leave_out_step(origin, fields["tutor"], turns, problem, log)
        if options.purpose != "lessons" and not (
            options.every_turn and any(turn.role == "tutor" for turn in turns[1:])
        ):
            return []
    if is_unanswered(turns, options) and (isinstance(history, list) or len(turns) > 1):
        return [unanswered_record(turns, origin, dialogue_id, problem, **fields)]
    return conversation_records(turns, origin, dialogue_id, problem, options.every_turn, **fields)


def continued(record: Record, above: Record | None) -> Record:
    """With its whole history, if its row holds only what was said since the row above."""
    named = record.meta.pop(CONTINUES)
    if is_blank(named):
        return record
    if above is None or named != dialogues.reply_id(above.dialogue.hash, above.reply):
        raise RowError(
            f"its history goes on from the reply {brief(named)}, which is not in the row above. Restore the order."
        )
    record.dialogue = dialogues.from_turns([*above.dialogue.turns, *record.dialogue.turns])
    return record


def as_row(record: Record, with_messages: bool = False) -> dict[str, Any]:
    """A native row that reads back as this record. Only a list of messages keeps a turn that quotes a speaker."""
    history: object = record.dialogue.text
    if with_messages:
        history = [
            {"role": role, "content": text} | ({"student_state": state} if state else {})
            for role, text, state in record.dialogue.turns
        ]
    row = {"dialogue_id": record.dialogue_id, "history": history, "tutor": record.tutor, "reply": record.reply}
    overrides = {"student_state": record.student_state, "applicable": record.applicable}
    given = {name: value for name, value in overrides.items() if value is not None}
    return record.meta | row | {"reference": record.reference} | given | record.labels
