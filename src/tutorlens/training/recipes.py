"""Find and load recipes: everything that decides how a model is fitted. docs/recipes.md explains each key."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from tutorlens.core.errors import TutorlensError, brief, listing, unknown
from tutorlens.core.progress import log
from tutorlens.core.tasks import TUTOR
from tutorlens.fitting import own_tasks
from tutorlens.fitting.recipe import Recipe
from tutorlens.formats.source import read_toml
from tutorlens.graders import registry

FOLDER = Path(__file__).parent.parent / "recipes"
# These are merged with the tables of the recipe that is extended. Other keys replace its own.
_MERGED_TABLES = ("tasks", "noise", "contextual", "judge")

_KEEP_DESCRIPTION = ("name", "seed", "device", "judge.model", "judge.replies")

Table = dict[str, Any]


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def every_key() -> list[str]:
    """Of all the kinds of grader."""
    return list(dict.fromkeys(key for kind in registry.KINDS for key in kind.recipe_class().__struct_fields__))


def _current_name(key: str) -> str:
    for kind in registry.KINDS:
        key = kind.recipe_class().former_keys.get(key, key)
    return key


def _read(name: str, seen: tuple[Path, ...] = ()) -> Table:
    beside = seen[-1].parent if seen else Path()
    path = built_in().get(name) or beside / name
    if not path.is_file():
        raise TutorlensError(unknown("recipe", name, built_in()) + " Or give a TOML file's path.")
    if path.resolve() in seen:
        raise TutorlensError(f"{path}: the recipe extends itself. Remove its `extends`.")
    written = {"name": path.stem} | read_toml(path)
    if name not in built_in():
        written = _without_copied_description(written)
    return _extended(written, (*seen, path.resolve()))


def _without_copied_description(written: Table) -> Table:
    """An edited copy of a built-in recipe still holds the description of the original."""
    for name, path in built_in().items():
        original = read_toml(path)
        is_edited = written != original | {"name": written["name"]}
        if is_edited and written.get("description") == original["description"]:
            return written | {"description": f"A variant of {name}"}
    return written


def _extended(written: Table, seen: tuple[Path, ...]) -> Table:
    table = {_current_name(key): value for key, value in written.items()}
    for key in {key for kind in registry.KINDS for key in kind.recipe_class().recipe_lists} & table.keys():
        table[key] = _listed(table[key], seen)
    if "extends" not in table:
        return table
    base = _read(str(table.pop("extends")), seen)
    base["description"] = f"A variant of {base['name']}"
    for key in _MERGED_TABLES:
        if isinstance(base.get(key), dict) and isinstance(table.get(key), dict):
            table[key] = base[key] | table[key]
    return _unpinned(base, table) | table


def _listed(recipes: object, seen: tuple[Path, ...]) -> list[Table]:
    if not isinstance(recipes, list):
        raise TutorlensError(f'{brief(recipes)} is no list of recipes. Write it as ["fast", "other.toml"].')
    tables = [_extended(own, seen) if isinstance(own, dict) else _read(str(own), seen) for own in recipes]
    owner = f" of {seen[-1].name}" if seen else ""
    checked = [_checked(f"number {number} in the members{owner}", own, {}) for number, own in enumerate(tables, 1)]
    return list(map(msgspec.to_builtins, checked))


def description(name: str) -> str:
    return str(_read(name).get("description", ""))


def _unpinned(base: Table, changes: Mapping[str, Any]) -> Table:
    """A revision belongs to its encoder."""
    is_other = changes.get("encoder", base.get("encoder")) != base.get("encoder")
    return base | {"revision": ""} if is_other else base


def unused_keys(recipe: Recipe, keys: Iterable[str]) -> list[str]:
    """Those of `keys` that only another method reads."""
    return [key for key in keys if _current_name(key.partition(".")[0]) not in recipe.__struct_fields__]


def parse_settings(settings: Iterable[str], seed: int | None = None) -> Table:
    """`KEY=VALUE`, where the value is TOML or bare text."""
    parsed = {}
    for setting in settings:
        key, equals, value = map(str.strip, setting.partition("="))
        if not equals:
            raise TutorlensError(f"--set {brief(setting)}: write KEY=VALUE, such as epochs=3.")
        try:
            parsed[key] = tomllib.loads(f"v = {value.lower() if value in ('True', 'False') else value}")["v"]
        except tomllib.TOMLDecodeError:
            parsed[key] = value
    return parsed if seed is None else parsed | {"seed": seed}


def _type_at(kind: type[Recipe], path: str) -> inspect.Type | None:
    """The type of the value under a dotted key."""
    found: inspect.Type | None = inspect.type_info(kind)
    for key in filter(None, path.split(".")):
        if isinstance(found, inspect.StructType):
            found = next((field.type for field in found.fields if field.name == key), None)
        elif isinstance(found, inspect.DictType):
            found = found.value_type
        else:
            return None
    return found


def _set(table: Table, kind: type[Recipe], key: str, value: object) -> None:
    if isinstance(value, str) and isinstance(_type_at(kind, key), inspect.ListType):
        value = [part.strip() for part in value.strip("[]").split(",") if part]
    *parents, last = _current_name(key).split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise TutorlensError(f"--set {key}: {parent} has no keys under it.")
    table[last] = value


def load(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe or a TOML file, with dotted `settings` laid over it, as its kind's subclass of `Recipe`."""
    recipe = _checked(name, _read(name), settings or {})
    if name not in built_in():
        for key in unused_keys(recipe, sorted(read_toml(Path(name)).keys() - {"extends"})):
            log.warning("%s: %s changes nothing, since the method %s doesn't read it.", name, key, recipe.method)
    return recipe


def _as_variant(recipe: Recipe, name: str, settings: Mapping[str, Any]) -> Recipe:
    """Once its keys are changed, the description of the recipe that was loaded as `name` may no longer be true."""
    harmless = [*_KEEP_DESCRIPTION, *unused_keys(recipe, settings)]
    changed = [key for key in settings if key not in harmless]
    if changed and "description" not in settings:
        recipe.description = f"A variant of {Path(name).stem}, with changes to {listing(changed)}"
    return recipe


def ready(name: str, settings: Mapping[str, Any]) -> Recipe:
    """The recipe as it would be fitted on this machine."""
    loaded = load(name, settings)
    for key in unused_keys(loaded, settings):
        log.warning("--set %s changes nothing, since the method %s doesn't read it.", key, loaded.method)
    loaded.require_installed()
    return _as_variant(registry.for_this_machine(loaded), name, settings)


def _checked(name: str, written: Table, settings: Mapping[str, Any]) -> Recipe:
    table = {"method": registry.DEFAULT_METHOD} | _unpinned(written, settings)
    kind = registry.for_method(str(settings.get("method", table["method"]))).recipe_class()
    for key, value in settings.items():
        _set(table, kind, key, value)
        if key in kind.recipe_lists:
            table[key] = _listed(table[key], ())
    # A recipe may hold other methods' keys, as when it extends one of theirs.
    for key in table.keys() - set(every_key()):
        raise TutorlensError(f"recipe {name}: {unknown('key', key, every_key())}")
    try:
        recipe = msgspec.convert({key: table[key] for key in kind.__struct_fields__ if key in table}, kind)
    except msgspec.ValidationError as error:
        raise TutorlensError(f"recipe {name}: {_explain(kind, str(error))}") from None
    if fault := _fault_in_tasks(recipe) or recipe.fault():
        raise TutorlensError(f"recipe {name}: {fault}")
    own_tasks.warn_of_rising_scales(recipe.tasks)
    return recipe


def _explain(kind: type[Recipe], message: str) -> str:
    cause, _, place = message.rstrip("`").partition(" - at `$.")
    expected = _type_at(kind, re.sub(r"\[\d+\]", "", place).replace("[...]", ".NAME"))
    stray = re.search(r"unknown field `(.*?)`", message)
    if stray and isinstance(expected, inspect.StructType):
        return unknown("key", stray[1], (field.name for field in expected.fields))
    if isinstance(expected, inspect.ListType):
        expected = expected.item_type
    if isinstance(expected, inspect.LiteralType):
        return f"{place}: {cause}. Choose from: {listing(expected.values)}."
    return f"{place}: {cause}. `tutorlens recipe NAME` shows valid values."


def _fault_in_tasks(recipe: Recipe) -> str | None:
    if fault := own_tasks.fault(recipe.tasks):
        return fault
    known = [*recipe.label_sets, TUTOR]
    for name in filter(None, (*recipe.predict, recipe.balance_task)):
        if name not in known:
            return unknown("task", name, known)
    return None
