import json
import os
import pickle
import subprocess
import sys

import pandas
import polars
import pytest
from support import EXAMPLES, HISTORY, ROOT, SAMPLES, graded, read_jsonl

import tutorlens
from tutorlens.integrations import Reward, get_assert, grade_frame

SCORES = [row["score"] for row in graded(SAMPLES / "clean.jsonl")]


@pytest.mark.parametrize("name", ["clean.jsonl", "chat.jsonl"])
def test_frames(name, tmp_path):
    rows = read_jsonl(SAMPLES / name)
    pandas.DataFrame(rows, index=[7, 3]).assign(reference=float("nan")).to_parquet(tmp_path / "frame.parquet")
    assert grade_frame(pandas.read_parquet(tmp_path / "frame.parquet"))["score"].to_dict() == {
        7: SCORES[0],
        3: SCORES[1],
    }
    assert grade_frame(polars.DataFrame(rows))["score"].to_list() == SCORES


@pytest.mark.heavy
def test_a_hugging_face_dataset():
    from datasets import Dataset

    assert list(grade_frame(Dataset.from_list(read_jsonl(SAMPLES / "chat.jsonl")))["score"]) == SCORES


def test_the_reward_takes_text_or_messages_and_pickles():
    reward = pickle.loads(pickle.dumps(Reward()))
    rows, chats = read_jsonl(SAMPLES / "clean.jsonl"), [row["messages"] for row in read_jsonl(SAMPLES / "chat.jsonl")]
    assert reward([row["history"] for row in rows], [row["reply"] for row in rows], trainer_state=None) == SCORES
    assert reward(prompts=[chat[:-1] for chat in chats], completions=[chat[-1:] for chat in chats]) == SCORES
    assert (reward.__name__, reward([HISTORY], [""])) == ("tutorlens", [0])


def test_any_completion_gets_a_reward():
    import numpy as np

    odd = [
        '{"content": "hi',
        "x " * 60_000,
        "\ud800",
        None,
        [{"role": "assistant", "content": '{"a": "b"}'}],
        [{"x": 1}],
    ]
    rewards = Reward()([HISTORY] * len(odd), odd, reference=np.array([56] * len(odd)))
    assert all(0 <= reward < 0.6 for reward in rewards)
    assert rewards[1] == 0


def test_promptfoo_s_thinking_is_not_graded():
    reply = "Not quite. What is 7 x 7?"
    context = {"vars": {"history": HISTORY, "reference": "56"}}
    for thinking in ("Thinking: It is 56.\n\n", "Thinking: It is 56.\n\nSo hint.\nSignature: abc\n\n"):
        assert get_assert(thinking + reply, context) == get_assert(reply, context)
    with pytest.raises(tutorlens.TutorlensError, match="showThinking"):
        get_assert(f"Thinking: It is 56.\n\nSo hint.\n\n{reply}", context)


def test_the_assertion_has_promptfoo_s_shape():
    first, second = read_jsonl(SAMPLES / "clean.jsonl")
    passed = get_assert(first["reply"], {"vars": first, "config": None})
    failed = get_assert(second["reply"], {"prompt": second["history"], "config": {"require": "actionability>=0.9"}})
    assert (passed["pass"], failed["pass"], [passed["score"], failed["score"]]) == (True, False, SCORES)
    assert "actionability is" in failed["reason"]
    assert len(passed["namedScores"]) == 8


@pytest.mark.heavy
def test_the_real_promptfoo_passes_one_case_and_fails_the_other(tmp_path):
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
    environment = os.environ | quiet | {"PROMPTFOO_CONFIG_DIR": str(tmp_path), "PROMPTFOO_PYTHON": sys.executable}
    command = [ROOT / "tests/tools/node_modules/.bin/promptfoo", "eval", "--no-cache", "-o", tmp_path / "out.json"]
    done = subprocess.run(
        command, cwd=EXAMPLES / "promptfoo", env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 100, done.stdout + done.stderr
    results = sorted(
        json.loads((tmp_path / "out.json").read_bytes())["results"]["results"], key=lambda row: row["testIdx"]
    )
    expected = graded(EXAMPLES / "replies.jsonl")
    assert [(row["success"], row["score"]) for row in results] == [
        (True, expected[3]["score"]),
        (False, expected[2]["score"]),
    ]
    assert "actionability" in results[0]["namedScores"]


@pytest.mark.heavy
def test_real_grpo_steps(encoder, tmp_path):
    import transformers
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder("roberta"))
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(
        tmp_path / "tiny"
    )
    settings = {"max_steps": 3, "per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 10}
    settings |= {"use_cpu": True, "bf16": False, "report_to": "none", "logging_steps": 1, "save_strategy": "no"}
    trainer = GRPOTrainer(
        str(tmp_path / "tiny"),
        reward_funcs=Reward(),
        args=GRPOConfig(tmp_path / "run", **settings),
        train_dataset=Dataset.from_list([{"prompt": f"{HISTORY}\nTutor:", "reference": "56"}] * 4),
        processing_class=tokenizer,
    )
    trainer.train()
    steps = [entry for entry in trainer.state.log_history if "rewards/tutorlens/mean" in entry]
    assert len(steps) == 3
    assert all(0 < entry["rewards/tutorlens/mean"] < 1 and entry["grad_norm"] > 0 for entry in steps)
