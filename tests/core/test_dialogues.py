from hypothesis import given
from hypothesis import strategies as st

import tutorlens
from tutorlens.core import dialogues
from tutorlens.core.records import Turn
from tutorlens.maths.sentences import sentences
from tutorlens.reading import utterances

TURNS = st.lists(st.builds(Turn, st.sampled_from(["tutor", "student"]), st.sampled_from(["", "a", "b c"])), max_size=12)


@given(TURNS, st.sampled_from([None, "Add them."]))
def test_a_lesson_s_histories_are_those_built_one_by_one(rest, problem):
    turns = dialogues.merge_turns([Turn("student", "hello"), *rest])
    positions = range(1, len(turns) + 1)
    expected = [dialogues.from_turns(turns[:position], problem) for position in positions]
    assert list(dialogues.before_each(turns, positions, problem)) == expected


def test_each_turn_of_a_lesson_is_read_once_across_batches(fast, monkeypatch):
    messages = []
    for number in range(600):
        messages.append({"role": "user", "content": f"{number} + 1 = {number + 2}"})
        messages.append({"role": "assistant", "content": f"Count on from {number}."})
    split = []
    monkeypatch.setattr(utterances, "sentences", lambda text: split.append(text) or sentences(text))
    assert len(fast.grade(tutorlens.read([{"messages": messages}], every_turn=True))) == 600
    assert split == [message["content"] for message in messages]
