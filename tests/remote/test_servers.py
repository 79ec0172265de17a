"""What real servers do, each replayed on a mock."""

import pytest
from mock_openai import assessment, completion, usual
from support import HISTORY, read_jsonl, refuse, succeed, toy_rows, write_jsonl

import tutorlens
from tutorlens.remote import server

JUDGE = ("--model", "judge:mock")


def grade(reply="Why?"):
    return tutorlens.load("judge:mock").grade_one(HISTORY, reply)


def text_of(body):
    """A good answer to the request, as it was first written."""
    return assessment(SCHEMA | {"messages": body["messages"]})["choices"][0]["message"]["content"]


SCHEMA = {}


@pytest.fixture(autouse=True)
def waits(llm, monkeypatch):
    SCHEMA.update(
        tutorlens.load("judge:mock").predictor.request(next(tutorlens.read([{"history": HISTORY, "reply": ""}])))
    )
    found = []
    monkeypatch.setattr(server, "sleep", found.append)
    return found


@pytest.fixture
def turns(tmp_path):
    return write_jsonl(tmp_path / "turns.jsonl", [{"history": HISTORY}])


@pytest.mark.parametrize("ending", ["error", "abort", "content_filter: SAFETY"])
def test_half_a_reply_is_no_reply(llm, turns, tmp_path, ending):
    llm.answer = lambda _: completion("Not quite. Try", ending)
    refuse("probe", "mock", "--turns", turns, "-o", out := tmp_path / "out.jsonl")
    assert not out.exists()


@pytest.mark.parametrize(
    ("message", "requests"), [("API key not valid.", 1), ("mock is not a valid model ID", 1), ("Bad request", 3)]
)
def test_a_400_for_every_request_stops_the_run(llm, tmp_path, message, requests):
    llm.answer = lambda _: (400, {}, [{"error": {"message": message}}])
    assert message in refuse("grade", write_jsonl(tmp_path / "in.jsonl", toy_rows()), *JUDGE)
    assert len(llm.requests) == requests


def test_no_credit_inside_a_200_stops_the_run(llm, tmp_path):
    llm.answer = lambda _: {"error": {"code": 402, "message": "Insufficient credits"}}
    assert "credit" in refuse("grade", write_jsonl(tmp_path / "in.jsonl", toy_rows()), *JUDGE)
    assert len(llm.requests) == 1


def test_azures_address(llm, monkeypatch):
    llm.path += "?api-version=2024-10-21"
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}?api-version=2024-10-21")
    assert grade().score > 0.5


@pytest.mark.parametrize(("status", "seconds"), [(429, 150), (402, 2)])
def test_a_long_wait_and_a_passing_budget_limit(llm, waits, status, seconds):
    llm.answer = lambda body: usual(body) if len(llm.requests) > 1 else (status, {"Retry-After": seconds}, {})
    assert (grade().error, waits) == (None, [seconds])


def test_a_200_with_only_an_error_is_retried_and_named(llm):
    failure = {"error": {"message": "Provider overloaded", "code": 502}}
    llm.answer = lambda body: usual(body) if len(llm.requests) > 1 else failure
    assert grade().error is None
    llm.answer = lambda _: failure
    assert "Provider overloaded" in grade("How?").error


@pytest.mark.parametrize("takes", [{"json_object", None}, {None}])
def test_a_server_that_refuses_the_schema(llm, takes):
    def answer(body):
        if body.get("response_format", {}).get("type") not in takes:
            return 400, {}, {"error": {"message": "This response_format type is unavailable now"}}
        assert "addresses_assessor" in body["messages"][0]["content"].rpartition("schema")[2]
        return completion(text_of(body))

    llm.answer = answer
    model = tutorlens.load("judge:mock")
    assert model.grade_one(HISTORY, "Why?").error is None
    sent = len(llm.requests)
    assert (model.grade_one(HISTORY, "How?").error, grade().error, len(llm.requests)) == (None, None, sent + 1)


def test_a_server_that_ignores_the_schema(llm):
    llm.answer = lambda body: completion(text_of(body) if "this schema" in str(body) else '{"grade": "good"}')
    assert grade().error is None


@pytest.mark.parametrize(
    "wrapped",
    [
        lambda text: completion(f'Here is my view of {{"x"}}:\n```json\n{text}\n```\nI hope that helps.'),
        lambda text: completion("", reasoning_content=text),
        lambda text: completion(text.replace("Worked out.", "\\(7 \\cdot 8\\)\nis 56")),
        lambda text: completion(None, reasoning=f"Let me think. {text}"),
        lambda text: completion(
            [{"type": "thinking", "thinking": [{"type": "text", "text": "{"}]}, {"type": "text", "text": text}]
        ),
    ],
    ids=["prose", "reasoning_content", "LaTeX", "reasoning", "parts"],
)
def test_json_in_other_places(llm, wrapped):
    llm.answer = lambda body: wrapped(text_of(body))
    assert (grade().error, len(llm.requests)) == (None, 1)


def test_a_tutors_reasoning_is_never_its_reply(llm, turns, tmp_path):
    llm.answer = lambda _: completion("", reasoning_content="The answer is 56.")
    assert "empty" in refuse("probe", "mock", "--turns", turns, "-o", tmp_path / "out.jsonl")


def test_an_answer_to_a_cut_prompt_is_not_used(llm):
    llm.answer = lambda body: usual(body) | {"usage": {"prompt_tokens": 4096}}
    assert "context length" in grade("Why? " * 5000).error
    llm.answer = usual
    assert grade("Why? " * 5000).error is None


def test_a_trickle_meets_a_deadline(llm, monkeypatch):
    monkeypatch.setattr(server, "_SECONDS_TO_ANSWER", 0.5)
    llm.trickle = 0.05
    assert "timed out" in grade().error


def test_a_server_that_needs_the_user_to_speak_first(llm, turns, tmp_path):
    refusal = 400, {}, {"error": {"message": "Conversation roles must alternate user/assistant/user/assistant/..."}}
    llm.answer = lambda body: usual(body) if body["messages"][0]["role"] == "user" else refusal
    succeed("probe", "mock", "--turns", turns, "-o", out := tmp_path / "out.jsonl")
    assert [turn["content"] for turn in read_jsonl(out)[0]["history"]] == ["What is 7 x 8?", "54"]
