"""Speed and memory of `grade`, each against a baseline in the same run: python benchmarks/speed.py [PART...]

Parts: release, lesson, throughput, cold, scale, formats, accurate. Run it on an idle machine.
"""

import compileall
import csv
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from workload import COMMAND, release_command, rows, run, seconds, write, write_lessons, write_one_lesson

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
    """The same command, now and in the first release, by turns."""
    released = release_command(folder)
    out = ("-o", folder / "out.jsonl")
    lessons = (write_lessons(folder / "lessons.jsonl", copies=12), "--every-turn", *out)
    workloads = {
        "lessons with --every-turn": (3, lessons),
        "the same in one process": (3, (*lessons, "--processes", "1")),
        "one reply a history": (3, (write(folder / "in.jsonl", 15_000, own_history=True), *out)),
        "cold start": (15, (write(folder / "two.jsonl", 2),)),
    }
    for name, (repeats, arguments) in workloads.items():
        costs = [[run(*command, "grade", *arguments) for command in (COMMAND, released)] for _ in range(repeats)]
        now, then = np.median(costs, axis=0)
        print(
            f"{name}: {now[2]:.2f} s of CPU against {then[2]:.2f}, {then[2] / now[2]:.2f}x as fast; "
            f"{now[0]:.2f} s against {then[0]:.2f}, {then[0] / now[0]:.2f}x"
        )


def lesson(folder):
    costs = [grade(write_one_lesson(folder / "in.jsonl", turns), "--every-turn") for turns in (800, 8000)]
    _growth("one lesson of 800 and of 8,000 turns", *costs)


def throughput(folder):
    baseline = tfidf_rate([row["reply"] for row in rows(10_000)])
    print(f"scikit-learn TF-IDF: {baseline:,.0f} replies/s")
    for name, size, own_history in (("8 replies a history", 100_000, False), ("1 reply a history", 20_000, True)):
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
        "100,000 and 1,000,000 in JSON Lines", *(grade(write(folder / "in.jsonl", size)) for size in (10**5, 10**6))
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

    table = list(rows(200_000))
    for name, save in (("CSV", as_csv), ("Parquet", as_parquet)):
        _growth(f"20,000 and 200,000 in {name}", *(grade(save(table[:size])) for size in (20_000, 200_000)))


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
    parts = {part.__name__: part for part in (release, lesson, throughput, cold, scale, formats, accurate)}
    compileall.compile_dir(Path(tutorlens.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
