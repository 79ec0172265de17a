"""Speed and memory of `grade` and `audit`, against baselines in the same run: python benchmarks/speed.py [PART...]

Parts: release, interfaces, lesson, throughput, cold, scale, formats, accurate. Run it on an idle machine.
"""

import compileall
import csv
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from workload import (
    COMMAND,
    Cost,
    release_command,
    rows,
    run,
    seconds,
    serving,
    write,
    write_lessons,
    write_long_lessons,
    write_one_lesson,
)

import tutorlens
from tutorlens.core.tasks import CORE, DIMENSIONS


def tfidf_rate(replies):
    """Only transforming and predicting are timed: no start-up, reading or writing."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    features = make_union(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)), TfidfVectorizer(ngram_range=(1, 2)))
    width = features.fit_transform([record.reply for record in tutorlens.read("mrbench")]).shape[1]
    heads = np.ones((width, 3 * len(DIMENSIONS)))
    return len(replies) / min(seconds(lambda: features.transform(replies) @ heads) for _ in range(2))


def grade(source, *flags):
    return run(*COMMAND, "grade", source, "-o", source.with_name("out" + source.suffix), *flags)


def release(folder):
    """Each command now, and `grade` in the last release, by turns."""
    released = release_command(folder)
    short = write_lessons(folder / "short.jsonl", copies=6)
    long = write_long_lessons(folder / "long.jsonl", copies=10)
    workloads = {
        "MathDial's lessons": (3, ("grade", "audit"), (short, "--every-turn")),
        "long Markdown lessons": (3, ("grade", "audit"), (long, "--every-turn")),
        "one reply a history": (3, ("grade",), (write(folder / "in.jsonl", 6000, own_history=True),)),
        "cold start": (11, ("grade",), (write(folder / "two.jsonl", 2),)),
    }
    for name, (repeats, verbs, arguments) in workloads.items():
        commands = [(*released, "grade"), *((*COMMAND, verb) for verb in verbs)]
        runs = [(*own, *arguments, "--processes", "1", "-o", folder / f"{at}.jsonl") for at, own in enumerate(commands)]
        medians = np.median([[run(*own) for own in runs] for _ in range(repeats)], axis=0)
        then, *now = (Cost(*own) for own in medians)
        for verb, cost in zip(verbs, now, strict=True):
            by_cpu = then.cpu_seconds / cost.cpu_seconds
            print(f"{verb}, {name}: {by_cpu:.2f}x as fast by CPU time, {then.seconds / cost.seconds:.2f}x by the clock")
        for at in range(len(commands)):
            (folder / f"{at}.jsonl").unlink()


def interfaces(folder):
    """The same lessons through the command, the library and HTTP, in one process."""
    model = tutorlens.load("fast")
    sources = write_lessons(folder / "short.jsonl", copies=3), write_long_lessons(folder / "long.jsonl", copies=5)
    with serving() as (_, port), httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client:
        for source in sources:
            chats = list(map(json.loads, source.read_text("utf-8").splitlines()))
            turns = sum(audit.account.turns for audit in tutorlens.audit(chats))
            for verb, call, route in (
                ("audit", tutorlens.audit, "/v1/audit"),
                ("grade", lambda rows: model.grade(tutorlens.read(rows, every_turn=True)), "/v1/grade?every_turn=true"),
            ):
                command = (*COMMAND, verb, source, "--every-turn", "--processes", "1", "-o", folder / f"{verb}.jsonl")
                times = {
                    "command": run(*command).seconds,
                    "library": seconds(partial(call, chats)),
                    "HTTP": seconds(partial(_post_all, client, route, chats)),
                }
                print(
                    f"{verb}, {source.stem}:",
                    ", ".join(f"{name} {turns / own:,.0f} turns/s" for name, own in times.items()),
                )


def _post_all(client, route, chats):
    for start in range(0, len(chats), 64):
        client.post(route, json=chats[start : start + 64]).raise_for_status()


def lesson(folder):
    sources = [write_one_lesson(folder / f"{turns}.jsonl", turns) for turns in (800, 8000)]
    _growth("grade, one lesson of 800 and of 8,000 turns", *(grade(source, "--every-turn") for source in sources))
    _growth("audit, the same", *(run(*COMMAND, "audit", source) for source in sources))


def throughput(folder):
    baseline = tfidf_rate([row["reply"] for row in rows(10_000)])
    print(f"scikit-learn TF-IDF: {baseline:,.0f} replies/s")
    for name, size, own_history in (("8 replies a history", 50_000, False), ("1 reply a history", 10_000, True)):
        source = write(folder / "in.jsonl", size, own_history)
        for flags in ((), ("--processes", "1")):
            rate = size / min(grade(source, *flags)[0] for _ in range(2))  # the better of two, as for the baseline
            print(f"grade {' '.join(flags)}, {name}: {rate:,.0f} replies/s, {rate / baseline:.1f}x")


def cold(folder):
    source = write(folder / "two.jsonl", 2)
    pairs = [(run(*COMMAND, "grade", source)[0], run(sys.executable, "-c", "import numpy")[0]) for _ in range(11)]
    ours, baseline = map(median, zip(*pairs, strict=True))
    print(f"cold start: {ours:.3f} s against {baseline:.3f} s, {ours / baseline:.1f}x")


def _growth(name, small, large):
    both = ", then ".join(f"{time:.1f} s and {memory:.0f} MB" for time, memory, _ in (small, large))
    print(f"{name}: {both}; {large[0] / small[0]:.1f}x")


def scale(folder):
    _growth(
        "20,000 and 200,000 in JSON Lines", *(grade(write(folder / "in.jsonl", size)) for size in (20_000, 200_000))
    )


def formats(folder):
    import pyarrow.parquet

    def as_csv(table):
        with open(folder / "in.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([table[0], *(row.values() for row in table)])
        return folder / "in.csv"

    def as_parquet(table):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(table), folder / "in.parquet")
        return folder / "in.parquet"

    table = list(rows(100_000))
    for name, save in (("CSV", as_csv), ("Parquet", as_parquet)):
        _growth(f"10,000 and 100,000 in {name}", *(grade(save(table[:size])) for size in (10_000, 100_000)))


def accurate(folder):
    from transformers import logging, pipeline

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    pairs = [{"text": row["history"], "text_pair": row["reply"]} for row in list(rows(2476))[::100]]
    classifiers = [pipeline("text-classification", "distilbert/distilroberta-base", device="cpu") for _ in CORE]
    baseline = len(pairs) / seconds(lambda: [classify(pairs, truncation=True) for classify in classifiers])
    time, memory, _ = grade(write(folder / "in.jsonl", 2476), "--model", "accurate")
    print(
        f"accurate: {2476 / time:.0f} replies/s against {baseline:.2f}, {2476 / time / baseline:.0f}x; {memory:.0f} MB"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (release, interfaces, lesson, throughput, cold, scale, formats, accurate)}
    compileall.compile_dir(Path(tutorlens.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
