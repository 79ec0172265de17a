"""The names that programs can rely on today, found through the command and the public API."""

import inspect
import json
import re
import urllib.request
from pathlib import Path

from support import serving, succeed

import tutorlens
import tutorlens.integrations

_FIRST_RELEASE = Path(__file__).with_name("4d0fb77")


def _parameters(function):
    found = inspect.signature(function).parameters.values()
    return [[own.name, own.kind.name, None if own.default is own.empty else repr(own.default)] for own in found]


def python_names():
    """Each public name with its parameters, or with None if it takes none."""
    names = {"Reward()": _parameters(tutorlens.integrations.Reward)}
    for module in (tutorlens, tutorlens.integrations):
        for name in module.__all__:
            value = getattr(module, name)
            names[f"{module.__name__}.{name}"] = _parameters(value) if inspect.isfunction(value) else None
    model = tutorlens.load()
    (record,) = tutorlens.read([{"history": "Student: 2 + 2 = 5", "reply": "Count again."}])
    (grade,) = model.grade([record])
    for kind, instance in {"Model": model, "Record": record, "Dialogue": record.dialogue, "Grade": grade}.items():
        for name in dir(instance):
            if not name.startswith("_"):
                value = getattr(instance, name)
                names[f"{kind}.{name}"] = _parameters(value) if inspect.ismethod(value) else None
    return names


def flags(command):
    """Those that a command's help lists, as opposed to those that it mentions."""
    shown = re.sub(r"\x1b\[[\d;]*m", "", succeed(*command.split(), "--help").stdout)
    listed = re.findall(r"^[│ *]{1,5}((?:-[\w-]+[ ,/]+)+)", shown, re.MULTILINE)
    return set(re.findall(r"-[\w-]+", " ".join(listed)))


def routes():
    """Each route of a real server, and each of its query parameters."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving() as (_, address):
        paths = json.load(opener.open(f"{address}/openapi.json"))["paths"]
    found = set()
    for path, methods in paths.items():
        for method, operation in methods.items():
            found |= {
                f"{method} {path}",
                *(f"{method} {path}?{own['name']}" for own in operation.get("parameters", [])),
            }
    return found


def variables():
    """The environment variables that the package's code names."""
    sources = Path(tutorlens.__file__).parent.rglob("*.py")
    return {name for path in sources for name in re.findall(r'"((?:TUTORLENS|OPENAI)_\w+)"', path.read_text("utf-8"))}


def _key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in _key_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        below = {found for key, item in value.items() for found in _key_paths(item, f"{path}.{key}")}
        return below | {f"{path}.{key}" for key in value}
    return set()


def json_keys(command):
    """The dotted path of every key that a command prints for programs."""
    flags = {
        "grade": "-o -",
        "identify": "-o -",
        "compare": "--baseline ada --candidate bo --fail-if-worse --margin 0.9 --json",
    }
    model = _FIRST_RELEASE / "models" / "stacked"
    output = succeed(command, _FIRST_RELEASE / "rows.jsonl.gz", "--model", model, *flags[command].split()).stdout_bytes
    documents = [output] if command == "compare" else output.splitlines()
    return {path for document in documents for path in _key_paths(json.loads(document))}
