"""The style data's counts, and its agreement with a blind second pass: python benchmarks/agreement.py

Both passes are model-labelled.
"""

import csv
from collections import Counter
from pathlib import Path

from sklearn.metrics import accuracy_score, cohen_kappa_score

import tutorlens
from tutorlens.core.tasks import DIMENSIONS
from tutorlens.fitting import style_data

if __name__ == "__main__":
    records = {(record.dialogue_id, record.tutor): record for record in tutorlens.read(style_data.FOLDER)}
    for name, part in (("all", list(records.values())), ("behavioural suite", style_data.behavioural_suite())):
        different, dialogues = len({record.reply for record in part}), len({record.dialogue for record in part})
        print(f"{name}: {len(part)} replies, {different} different, {dialogues} dialogues")
    for column in ("student", "kind", "voice"):
        print(column, dict(Counter(record.meta[column] for record in records.values()).most_common()))
    print(
        "rarest kind and voice:", Counter((r.meta["kind"], r.meta["voice"]) for r in records.values()).most_common()[-1]
    )
    with Path(__file__).with_name("second_pass.csv").open(encoding="utf-8") as file:
        second = list(csv.DictReader(file))
    for task in DIMENSIONS:
        passes = (
            [records[row["dialogue_id"], row["reply_key"]].labels[task] for row in second],
            [row[task] for row in second],
        )
        print(f"{task:26} agreement {accuracy_score(*passes):.2f}, kappa {cohen_kappa_score(*passes):.2f}")
