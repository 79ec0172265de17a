"""What the providers' own libraries serialise, as JSON and through Parquet."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from support import HISTORY, ROOT, refuse, write_jsonl

import tutorlens

HINT = "Not quite. What is 7 x 7?"
THOUGHT = "It is 56, and I mustn't say so."
CHAT = [{"role": "assistant", "content": "What is 7 x 8?"}, {"role": "user", "content": "54"}]


def dumped(value):
    return value.model_dump(mode="json")


def openai_rows():
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    def completion(**message):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
        fields = {"id": "c", "created": 0, "model": "m", "object": "chat.completion", "choices": [choice]}
        return dumped(ChatCompletion.model_validate(fields))

    said = {"type": "output_text", "text": HINT, "annotations": []}
    output = [
        {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": THOUGHT}]},
        {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [said]},
    ]
    settings = {"parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
    response = Response(id="r", created_at=0, model="m", object="response", output=output, **settings)
    audio = {"id": "a", "data": "AAAA", "expires_at": 0, "transcript": HINT}
    replies = [completion(content=HINT), completion(audio=audio), completion(refusal=HINT), dumped(response)]
    return [{"request": {"model": "m", "messages": CHAT}, "response": reply} for reply in replies]


def anthropic_rows():
    from anthropic.types import Message

    def message(*content):
        usage = {"input_tokens": 1, "output_tokens": 1}
        return dumped(Message(id="m", model="m", role="assistant", type="message", usage=usage, content=list(content)))

    place = {"document_index": 0, "start_char_index": 0, "end_char_index": 1}
    citation = {"type": "char_location", "cited_text": THOUGHT, **place}
    cited = [{"text": "Not quite. What is "}, {"text": "7 x 7", "citations": [citation]}, {"text": "?"}]
    thinking = [{"type": "thinking", "thinking": THOUGHT, "signature": "s"}, {"type": "redacted_thinking", "data": "x"}]
    replies = [message(*thinking, {"type": "text", "text": HINT}), message(*({"type": "text"} | own for own in cited))]
    return [{"history": CHAT, "reply": reply} for reply in replies]


def gemini_rows():
    from google.genai import types

    chat = [types.ModelContent("What is 7 x 8?"), types.UserContent("54")]
    call = types.ModelContent(types.Part.from_function_call(name="times", args={"a": 7}))
    result = types.UserContent(types.Part.from_function_response(name="times", response={"value": 56}))
    reply = types.ModelContent([types.Part(text=THOUGHT, thought=True), types.Part(text=HINT)])
    response = types.GenerateContentResponse(candidates=[types.Candidate(content=reply, finish_reason="STOP")])
    return [
        {"contents": list(map(dumped, chat)), "response": dumped(response)},
        {"contents": list(map(dumped, chat)), "response": response.model_dump(mode="json", by_alias=True)},
        {"contents": list(map(dumped, [*chat, call, result])), "response": dumped(reply)},
    ]


def langchain_rows(serialise):
    from langchain_core import load, messages

    call = messages.AIMessage("", tool_calls=[{"name": "times", "args": {"a": 7}, "id": "c"}])
    chat = [messages.SystemMessage("Teach."), messages.AIMessage("What is 7 x 8?"), messages.HumanMessage("54")]
    chat += [call, messages.ToolMessage("56", tool_call_id="c"), messages.AIMessage(HINT)]
    ways = {"dumpd": load.dumpd, "dict": messages.message_to_dict, "dump": dumped}
    return [{"messages": list(map(ways[serialise], chat))}]


MAKERS = {"openai": openai_rows, "anthropic": anthropic_rows, "gemini": gemini_rows}
MAKERS |= {f"langchain {way}": lambda way=way: langchain_rows(way) for way in ("dumpd", "dict", "dump")}


def storable(value):
    """Parquet has no empty struct."""
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()} or None
    return list(map(storable, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("maker", MAKERS)
def test_every_container_gives_what_the_student_saw(maker, tmp_path):
    rows = MAKERS[maker]()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(storable(rows)), tmp_path / "in.parquet")
    in_cells = [{name: json.dumps(value) for name, value in row.items()} for row in rows]
    for source in (write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "in.parquet", in_cells):
        found = [(record.dialogue.text, record.reply) for record in tutorlens.read(source)]
        assert found == [(HISTORY, HINT)] * len(rows)


@pytest.mark.heavy
def test_a_log_that_inspect_writes(tmp_path):
    script = f"""
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import *
said = ChatMessageAssistant(content=[ContentReasoning(reasoning={THOUGHT!r}), ContentText(text={HINT!r})])
usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
output = ModelOutput(model="m", choices=[ChatCompletionChoice(message=said)], usage=usage)
chat = [ChatMessageAssistant(content="What is 7 x 8?"), ChatMessageUser(content="54")]
for kind in ("json", "eval"):
    model = get_model("mockllm/model", custom_outputs=[output], memoize=False)
    eval(Task([Sample(chat, target="56")]), model, log_dir=kind, log_format=kind, display="none")
"""
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    (packed,) = tmp_path.glob("eval/*.eval")
    assert "inspect log convert --to json" in refuse("grade", packed)
    convert = [Path(sys.executable).with_name("inspect"), "log", "convert", "--to", "json", packed]
    subprocess.run([*convert, "--output-dir", tmp_path / "converted"], env=environment, check=True)
    records = tutorlens.read(*tmp_path.glob("json/20*.json"), *tmp_path.glob("converted/20*.json"))
    assert [(own.dialogue.text, own.reply, own.reference) for own in records] == [(HISTORY, HINT, "56")] * 2


@pytest.mark.heavy
def test_no_gate_passes_on_a_run_of_inspect_that_broke_off(tmp_path):
    script = f"""
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import *
output = ModelOutput.from_content("m", {HINT!r})
output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
model = get_model("mockllm/model", custom_outputs=[output] * 30)
samples = [Sample(f"Is 7 x 8 {{number}}?", target="56") for number in range(50)]
eval(Task(samples), model, log_dir=".", log_format="json", display="none", max_samples=1)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"XDG_DATA_HOME": str(tmp_path)})
    said = refuse("grade", *tmp_path.glob("20*.json"), "--require", "harmful<=0")
    assert ("with the status 'error'" in said, "can't pass" in said) == (True, True)


@pytest.mark.heavy
def test_results_that_promptfoo_writes(tmp_path):
    prompts = [{"raw": HINT, "label": "v1"}, {"raw": "It is 56.", "label": "v2"}]
    config = {"prompts": prompts, "providers": ["echo"], "tests": [{"vars": {"history": HISTORY, "reference": "56"}}]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
    environment = os.environ | quiet | {"PROMPTFOO_CONFIG_DIR": str(tmp_path)}
    command = [ROOT / "tests/tools/node_modules/.bin/promptfoo", "eval", "-c", "config.json", "--no-cache"]
    subprocess.run([*command, "-o", "out.json", "-o", "out.jsonl"], cwd=tmp_path, env=environment, check=True)
    for name in ("out.json", "out.jsonl"):
        found = sorted((own.tutor[:2], own.dialogue.text, own.reply) for own in tutorlens.read(tmp_path / name))
        assert found == [("v1", HISTORY, HINT), ("v2", HISTORY, "It is 56.")]
