"""Fine-tuning speed against transformers.Trainer with its defaults: python benchmarks/training.py [ENCODER]"""

import random
import sys
import tempfile

import transformers
from workload import seconds

import tutorlens
from tutorlens.core.tasks import TUTOR
from tutorlens.fitting import labels, pretrained
from tutorlens.graders.finetuned.classifier import Classifier
from tutorlens.graders.finetuned.fitting import tokeniser_for
from tutorlens.graders.finetuned.loop import Part, Trainer
from tutorlens.training import recipes

EXAMPLES = 512


def main(encoder="sentence-transformers/all-MiniLM-L6-v2"):
    records = random.Random(0).sample(list(tutorlens.read("mrbench")), EXAMPLES)
    chosen, folder = recipes.load("sysupporter", {"encoder": encoder}), pretrained.fetch(encoder)[0]
    tasks = labels.tasks_for(records, chosen)
    part = Part(list(map(tokeniser_for(folder, chosen).encode, records)), labels.positions(records, tasks))
    with tempfile.TemporaryDirectory() as scratch:
        theirs = transformers.Trainer(
            pretrained.load("AutoModelForSequenceClassification", folder, num_labels=len(tasks[TUTOR])),
            transformers.TrainingArguments(
                scratch,
                per_device_train_batch_size=chosen.batch_size,
                num_train_epochs=1,
                save_strategy="no",
                disable_tqdm=True,
            ),
            train_dataset=[
                {"input_ids": item.ids, "label": int(y)} for item, y in zip(part.items, part.labels[TUTOR], strict=True)
            ],
            processing_class=pretrained.load("AutoTokenizer", folder),
        )
        baseline = EXAMPLES / seconds(theirs.train)
    print(f"transformers.Trainer: {baseline:.1f} examples/s")
    for precision in ("fp32", "auto"):
        chosen.precision = precision
        model = Classifier(folder, len(tasks[TUTOR]), chosen.pooling).to(pretrained.choose_device("auto"))
        with model.only_tokens(part.items):
            rate = EXAMPLES / seconds(lambda model=model: Trainer(model, part, chosen, tasks, 0).epoch(0))
        print(f"tutorlens, precision {precision}: {rate:.1f} examples/s, {rate / baseline:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
