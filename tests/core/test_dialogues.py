from hypothesis import given
from hypothesis import strategies as st

import tutorlens
from tutorlens.core import dialogues
from tutorlens.core.records import Turn
from tutorlens.maths import turns as analysed

TURNS = st.lists(st.builds(Turn, st.sampled_from(["tutor", "student"]), st.sampled_from(["", "a", "b c"])), max_size=12)


@given(TURNS, st.sampled_from([None, "Add them."]))
def test_a_lesson_s_histories_are_those_built_one_by_one(rest, problem):
    turns = dialogues.merge_turns([Turn("student", "hello"), *rest])
    positions = range(1, len(turns) + 1)
    expected = [dialogues.from_turns(turns[:position], problem) for position in positions]
    assert list(dialogues.before_each(turns, positions, problem)) == expected


def test_each_turn_of_a_lesson_is_analysed_once(fast):
    messages = []
    for number in range(300):
        messages.append({"role": "user", "content": f"{number} + 1 = {number + 2}"})
        messages.append({"role": "assistant", "content": f"Count on from {number}."})
    analysed.analyse.cache_clear()
    assert len(fast.grade(tutorlens.read([{"messages": messages}], every_turn=True))) == 300
    assert analysed.analyse.cache_info().misses == len(messages) - 1
