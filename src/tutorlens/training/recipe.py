"""Recipes: everything that decides how a model is fitted. docs/recipes.md explains each key."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from tutorlens.errors import TutorlensError, brief, listing, unknown
from tutorlens.formats.columns import ALIASES
from tutorlens.formats.source import open_source
from tutorlens.models.ngrams import VIEWS
from tutorlens.records import Grade
from tutorlens.tasks import DIMENSIONS, TUTOR, fold_name

FOLDER = Path(__file__).parent.parent / "recipes"

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Rate = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]
Method = Literal["stacked", "finetune", "logistic-regression", "random-forest", "extra-trees", "xgboost"]
_KEYS_BY_METHOD = {
    "stacked": "folds encoder revision max_length views author_views layers hidden decay own_data harden misplaced "
    "relevance unknown_tutor",
    "finetune": "folds encoder revision max_length history epochs patience batch_size learning_rate warmup "
    "weight_decay pooling validation_split ensemble",
    "baseline": "history features trees inverse_penalty",
}


class Task(Struct, forbid_unknown_fields=True):
    labels: Annotated[list[str], Meta(min_length=2)]


class Noise(Struct, forbid_unknown_fields=True):
    copies: Count = 0
    ratio: Share = 0.1
    unit: Literal["word", "character"] = "word"
    operations: Annotated[list[Literal["insert", "delete", "replace", "swap"]], Meta(min_length=1)] = field(
        default_factory=lambda: ["insert", "delete", "replace", "swap"]
    )


class Contextual(Struct, forbid_unknown_fields=True):
    models: list[str] = []
    ratio: Share = 0.15
    top_k: Positive = 5
    most_copies: Count = 0
    protect: list[str] = []


class Recipe(Struct, forbid_unknown_fields=True, kw_only=True):
    name: Annotated[str, Meta(pattern=r"^[^@\n]{1,80}$")] = "custom"
    description: str = ""
    method: Method = "stacked"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    predict: list[str] = []
    tasks: dict[str, Task] = {}

    # Imbalance and augmentation, for any method.
    class_weights: bool = False
    oversample: bool = False
    class_rows: Count = 0
    balance_task: str = ""
    noise: Noise = field(default_factory=Noise)
    contextual: Contextual = field(default_factory=Contextual)

    folds: Positive = 5
    encoder: str = ""
    revision: str = ""
    max_length: Annotated[int, Meta(ge=8)] = 128
    history: bool = False

    # method = "stacked"
    views: dict[str, Rate] = field(default_factory=lambda: {"words": 2.0})
    author_views: dict[str, Rate] = field(default_factory=lambda: {"characters": 0.5, "phrases": 0.7, "shapes": 0.7})
    layers: Annotated[list[Positive], Meta(min_length=1, max_length=2)] = field(default_factory=lambda: [4, 6])
    hidden: Count = 32
    decay: Amount = 40.0
    own_data: Amount = 0.0
    harden: Amount = 0.0
    misplaced: Amount = 0.0
    tutor_effects: Amount = 0.0
    relevance: bool = True
    unknown_tutor: bool = True

    # method = "finetune"
    epochs: Positive = 10
    patience: Positive = 3
    batch_size: Positive = 16
    learning_rate: Rate = 2e-5
    warmup: Share = 0.1
    weight_decay: Amount = 0.01
    pooling: Literal["mean", "first"] = "mean"
    validation_split: Literal["problem", "reply"] = "problem"
    ensemble: Literal["average", "best"] = "average"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"

    # The TF-IDF baselines
    features: Annotated[list[str], Meta(min_length=1)] = field(default_factory=lambda: ["unigrams"])
    trees: Positive = 100
    inverse_penalty: Rate = 1.0

    @property
    def balances(self) -> bool:
        return bool(self.oversample or self.class_rows or self.contextual.models)

    @property
    def label_sets(self) -> dict[str, tuple[str, ...]]:
        """The tasks whose columns are read as labels."""
        return DIMENSIONS | {name: tuple(task.labels) for name, task in self.tasks.items()}


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def _read(name: str, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    path = built_in().get(name) or (seen[-1].parent if seen else Path()) / name
    if not path.is_file():
        raise TutorlensError(unknown("recipe", name, built_in()) + " Or give a TOML file's path.")
    if path.resolve() in seen:
        raise TutorlensError(f"{path}: the recipe extends itself. Remove its `extends`.")
    with open_source(path) as source:
        text = "".join(source.lines())
    try:
        table = {"name": path.stem, **tomllib.loads(text)}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TutorlensError(f"{path}: is not valid TOML: {error}") from None
    if "extends" not in table:
        return table
    base = _read(str(table.pop("extends")), (*seen, path.resolve()))
    merged = {key: base[key] | table[key] for key in ("tasks", "noise", "contextual") if _both_tables(key, base, table)}
    return _unpinned(base, table) | table | merged


def _unpinned(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A revision belongs to its encoder."""
    is_other = changes.get("encoder", base.get("encoder")) != base.get("encoder")
    return base | {"revision": ""} if is_other else base


def unused_keys(recipe: Recipe, keys: Iterable[str]) -> list[str]:
    """Those of `keys` that only another method reads."""
    others = {key for own in _KEYS_BY_METHOD.values() for key in own.split()}
    others -= set(_KEYS_BY_METHOD.get(recipe.method, _KEYS_BY_METHOD["baseline"]).split())
    return [key for key in keys if key.partition(".")[0] in others]


def _both_tables(key: str, *tables: Mapping[str, Any]) -> bool:
    return all(isinstance(table.get(key), dict) for table in tables)


def parse_settings(settings: Iterable[str], seed: int | None = None) -> dict[str, Any]:
    """`KEY=VALUE`, where the value is TOML or bare text."""
    parsed = {}
    for setting in settings:
        key, equals, value = map(str.strip, setting.partition("="))
        if not equals:
            raise TutorlensError(f"--set {brief(setting)}: write KEY=VALUE, such as epochs=3.")
        try:
            parsed[key] = tomllib.loads(f"v = {value.lower() if value in ('True', 'False') else value}")["v"]
        except tomllib.TOMLDecodeError:
            is_list = key in ("predict", "features", "contextual.models", "contextual.protect", "noise.operations")
            parsed[key] = [part.strip() for part in value.strip("[]").split(",") if part] if is_list else value
    return parsed if seed is None else parsed | {"seed": seed}


def load(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe or a TOML file, with dotted `settings` laid over it."""
    table = _unpinned(_read(name), settings or {})
    for key, value in (settings or {}).items():
        *parents, last = key.split(".")
        inner = table
        for parent in parents:
            inner = inner.setdefault(parent, {})
            if not isinstance(inner, dict):
                raise TutorlensError(f"--set {key}: {parent} has no keys under it.")
        inner[last] = value
    try:
        recipe = msgspec.convert(table, Recipe)
    except msgspec.ValidationError as error:
        raise TutorlensError(f"recipe {name}: {_explain(str(error))}") from None
    if problem := _contradiction(recipe):
        raise TutorlensError(f"recipe {name}: {problem}")
    return recipe


def _explain(message: str) -> str:
    place = message.partition(" - at `$.")[2].rstrip("`")
    tables: dict[str, type[Struct]] = {"": Recipe, "noise": Noise, "contextual": Contextual}
    if key := re.search(r"unknown field `(.*?)`", message):
        return unknown("key", key[1], tables.get(place, Task).__struct_fields__)
    parent, _, last = place.partition("[")[0].rpartition(".")
    kinds = {item.name: str(item.type) for item in msgspec.structs.fields(tables.get(parent, Task))}
    choices = re.findall(r"'([\w-]+)'", kinds.get(last, "")) if "enum" in message else []
    fix = f"Choose from: {listing(choices)}." if choices else "`tutorlens recipe NAME` shows valid values."
    return f"{place}: {message.partition(' - at ')[0]}. {fix}"


def _contradiction(recipe: Recipe) -> str | None:
    known = [*recipe.label_sets, TUTOR]
    for name, task in recipe.tasks.items():
        if name in (*DIMENSIONS, TUTOR, *ALIASES, *Grade.__struct_fields__) or not re.fullmatch(r"\w+", name):
            return f"{brief(name)} can't name a new task. Choose an unused name of letters, digits and underscores."
        if len({fold_name(label) for label in task.labels} - {""}) < len(task.labels):
            return f"tasks.{name}.labels has an empty or repeated label. List each label once."
    for name in filter(None, (*recipe.predict, recipe.balance_task)):
        if name not in known:
            return unknown("task", name, known)
    for view in (*recipe.views, *recipe.author_views, *recipe.features):
        if view not in VIEWS and not (view == "encoder" and recipe.encoder and view not in recipe.features):
            return unknown("view", view, VIEWS) + " The view `encoder` needs the key `encoder`."
    if recipe.method == "finetune" and not recipe.encoder:
        return "fine-tuning needs an encoder. Add --set encoder=NAME_OR_FOLDER."
    if recipe.method == "stacked" and recipe.folds < 2:
        return "a stacked model needs folds of 2 or more."
    return None
