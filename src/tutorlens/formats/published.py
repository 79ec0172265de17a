"""Records from the published data sets: MRBench, MathDial, Bridge and MathTutorBench.

All but MathDial's whole lessons are replies to mistakes, so their rows are `applicable`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tutorlens.core import dialogues, histories, messages
from tutorlens.core.errors import RowError, brief
from tutorlens.core.records import Record, Turn
from tutorlens.core.tasks import TUTOR, fold_name
from tutorlens.formats import native
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.replies import read_reply

Cells = dict[str, Any]
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
_MOVE = re.compile(r"^\([a-z_]{3,}\)")


def _take(cells: Cells, key: str, kind: type) -> Any:
    if key not in cells:
        raise RowError(f"there is no {key!r}. Add it, or check --format.")
    if not isinstance(value := cells.pop(key), kind):
        raise RowError(f"{key!r} is {brief(value)}. It must be {_KINDS[kind]}.")
    return value


def _text(cells: Cells, key: str) -> str | None:
    return native.text_or_none(cells.pop(key, None), key)


def _mrbench(origin: str, index: int, cells: Cells, options: ReadOptions) -> list[Record]:
    replies = _take(cells, "anno_llm_responses" if "anno_llm_responses" in cells else "tutor_responses", dict)
    history = _take(cells, "conversation_history", str)
    dialogue = histories.from_history(history, None, options.tutor_speakers)
    dialogue_id = _text(cells, "conversation_id") or dialogue.hash
    reference = native.read_reference(cells.pop("Ground_Truth_Solution", None) or cells.pop("reference", None))
    if not replies:
        raise RowError("the dialogue has no replies. Add one, or remove the dialogue.")
    records = []
    for tutor, given in replies.items():
        if not isinstance(given, dict) or "response" not in given:
            raise RowError(f"{brief(tutor)} has no 'response'. Give each tutor an object with its 'response'.")
        rest = dict(given)
        reply = read_reply(rest.pop("response")).text
        annotation = _take(rest, "annotation", dict) if rest.get("annotation") is not None else {}
        rest.pop("annotation", None)
        tasks = {fold_name(task): task for task in options.tasks if task != TUTOR}
        values = {tasks[fold_name(key)]: value for key, value in annotation.items() if fold_name(key) in tasks}
        rest |= {key: value for key, value in annotation.items() if fold_name(key) not in tasks}
        labels = native.read_labels(values, options)
        records.append(
            Record(dialogue_id, dialogue, reply, tutor, reference, labels, cells | rest, True, origin, (index, history))
        )
    return records


def _mathdial(origin: str, index: int, cells: Cells, options: ReadOptions) -> Iterator[Record]:
    turns = [Turn("student", dialogues.tidy(_take(cells, "student_incorrect_solution", str)))]
    for message in _take(cells, "conversation", str).split("|EOM|"):
        speaker, _, text = message.partition(":")
        is_tutor = speaker.strip() == "Teacher"
        turns.append(
            Turn("tutor" if is_tutor else "student", dialogues.tidy(_MOVE.sub("", text.strip()) if is_tutor else text))
        )
    problem, reference = _text(cells, "question"), native.read_reference(cells.pop("ground_truth", None))
    # `qid` names the problem, which several conversations share.
    dialogue_id = f"{cells.get('qid')}-{dialogues.from_turns(turns).hash[:8]}"
    return native.conversation_records(
        turns, origin, dialogue_id, problem, options.every_turn, tutor="Teacher", reference=reference, meta=cells
    )


def _bridge(origin: str, index: int, cells: Cells, options: ReadOptions) -> list[Record]:
    dialogue = histories.from_history(_take(cells, "c_h", list))
    dialogue_id = _text(cells, "c_id") or dialogue.hash
    replies = {"Novice": _take(cells, "c_r", list), "Expert": _take(cells, "c_r_", list)}
    return [
        Record(dialogue_id, dialogue, _opening_tutor_turn(chat), tutor, meta=cells, applicable=True, origin=origin)
        for tutor, chat in replies.items()
    ]


def _opening_tutor_turn(chat: list[Any]) -> str:
    turns = dialogues.merge_turns(messages.read_messages(chat)[0])
    return read_reply(next((text for role, text, _ in turns if role == "tutor"), "")).text


def _mathtutorbench(origin: str, index: int, cells: Cells, options: ReadOptions) -> Iterator[Record]:
    turns = messages.read_messages(_take(cells, "dialog_history", list))[0]
    problem, reference = _text(cells, "problem"), native.read_reference(cells.pop("reference_solution", None))
    return native.conversation_records(
        turns,
        origin,
        None,
        problem,
        options.every_turn,
        tutor="Teacher",
        reference=reference,
        meta=cells,
        applicable=True,
    )


READERS: dict[str, Callable[[str, int, Cells, ReadOptions], Iterable[Record]]] = {
    "mrbench": _mrbench,
    "mathdial": _mathdial,
    "bridge": _bridge,
    "mathtutorbench": _mathtutorbench,
}
_MARKERS = {
    "tutor_responses": "mrbench",
    "anno_llm_responses": "mrbench",
    "c_h": "bridge",
    "dialog_history": "mathtutorbench",
}


def recognise(cells: Cells) -> str | None:
    if "qid" in cells and "student_incorrect_solution" in cells:
        return "mathdial"
    return None if "reply" in cells else next((name for key, name in _MARKERS.items() if key in cells), None)
