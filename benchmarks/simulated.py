"""Does `simulate` tell tutors apart? python -m benchmarks.simulated [faults] [itself] [time]"""

import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from types import SimpleNamespace

import tutorlens
from benchmarks import scripted_tutors
from tutorlens.cli.simulate import LESSONS
from tutorlens.remote.tutors import API_ROLES
from tutorlens.simulation import lessons
from tutorlens.simulation.scripts import scripts
from tutorlens.stats.comparison import compare_lessons
from tutorlens.stats.ledger import Ledger

AT_ONCE, DELAY = 32, 0.2


def audited(function, seed, count=LESSONS):
    def reply(turns, lesson_id):
        return function([{"role": API_ROLES[turn.role], "content": turn.text} for turn in turns], lesson_id)

    played = ((script, lessons.play(SimpleNamespace(reply=reply), script)) for script in scripts(count, seed))
    return tutorlens.audit(lessons.as_row(*both, "tutor") for both in played)


def decision(baseline, candidate):
    ledger = Ledger()
    for name, audits in (("old", baseline), ("new", candidate)):
        for audit in audits:
            ledger.add(name, audit)
    return compare_lessons(ledger, "old", "new", "", ()).decision


def faults(seed=0):
    sound = audited(scripted_tutors.tutor(seed, LESSONS), seed)
    print(f"the sound tutor: {sum(bool(own.findings) for own in sound)} of {len(sound)} lessons with a finding")
    for fault in (*scripted_tutors.RULES, "never helps"):
        found = decision(sound, audited(scripted_tutors.tutor(seed, LESSONS, fault), seed))
        print(f"{fault}: exit {found.status}, naming {', '.join(dict.fromkeys(own.measure for own in found.failures))}")


def varied(function, run):
    """As a model's do, its replies differ from run to run."""
    openings = ("", "Okay. ", "Thanks for that. ", "Let me see. ")
    return lambda messages, name: openings[zlib.crc32(f"{run} {messages}".encode()) % 4] + function(messages, name)


def itself():
    statuses = []
    accused = 0
    for seed in range(1, 41):
        runs = [audited(varied(scripted_tutors.tutor(seed, LESSONS), run), seed) for run in "ab"]
        statuses.append(decision(*runs).status)
        accused += sum(bool(audit.findings) for run in runs for audit in run)
    print(f"against itself: {statuses.count(0)} of 40 pass; lessons with a finding: {accused / (80 * LESSONS):.4f}")


SLOW_TUTOR = f"""
import time
from benchmarks.scripted_tutors import tutor
sound = tutor(0, {{count}})
def reply(messages, lesson_id):
    time.sleep({DELAY})
    return sound(messages, lesson_id)
"""


def own_time():
    """The whole command, with its start-up and its audit."""
    for count in (LESSONS, 5 * LESSONS):
        with tempfile.TemporaryDirectory() as scratch:
            tutor, out = Path(scratch, "slow.py"), Path(scratch, "out.jsonl")
            tutor.write_text(SLOW_TUTOR.format(count=count))
            flags = ("--lessons", str(count), "--concurrency", str(AT_ONCE), "-o", out)
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "tutorlens", "simulate", f"{tutor}:reply", *flags],
                capture_output=True,
                check=True,
            )
            taken = time.perf_counter() - start
            slots = [0.0] * AT_ONCE
            for lesson in tutorlens.read_lessons(out):
                slots[slots.index(min(slots))] += DELAY * len(lesson.judged)
        print(f"{count} lessons: {taken:.1f} s, tutor alone {max(slots):.1f} s; ours: {1 - max(slots) / taken:.2f}")


if __name__ == "__main__":
    parts = {"faults": faults, "itself": itself, "time": own_time}
    for name in sys.argv[1:] or parts:
        parts[name]()
