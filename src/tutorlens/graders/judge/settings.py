"""The keys of a judge's recipe."""

import random
from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct, field

from tutorlens.core.records import Record
from tutorlens.core.rubrics import Rubric, judge_rubric
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.fitting.recipe import Count, Rate, Recipe


class JudgeSettings(Struct, forbid_unknown_fields=True):
    model: str = ""
    replies: Count = 0
    ratings_penalty: Rate = 10.0
    signals_penalty: Rate = 100.0


class Settings(Recipe, kw_only=True):
    measured_against: ClassVar[str] = "fast"
    names_authors: ClassVar[bool] = False

    judge: JudgeSettings = field(default_factory=JudgeSettings)

    @property
    def label_sets(self) -> dict[str, tuple[str, ...]]:
        """A judge is asked the recipe's own tasks, or else the built-in ones."""
        return {name: task.names for name, task in self.tasks.items()} or DIMENSIONS

    def rubric(self, tasks: Tasks) -> Rubric:
        return judge_rubric(tasks)

    def chosen(self, records: Sequence[Record]) -> Sequence[Record]:
        """Only labelled replies are paid for. They are drawn by whole turns, and a larger draw holds a smaller one."""
        turns: dict[str, list[Record]] = {}
        for record in records:
            if not record.labels.keys().isdisjoint(self.label_sets):
                turns.setdefault(record.dialogue.hash, []).append(record)
        drawn = random.Random(self.seed).sample(sorted(turns), len(turns))
        return [record for turn in drawn for record in turns[turn]][: self.judge.replies or None]

    def fault(self) -> str | None:
        if not self.judge.model.strip():
            return "name the judge with --set judge.model=NAME."
        if self.balances or self.class_weights or self.noise.copies:
            return "a judge is calibrated on the rows as they are. Remove the keys that balance or augment them."
        return None
