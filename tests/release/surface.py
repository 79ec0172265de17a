"""What programs can rely on: names, arguments, flags, routes and JSON keys. It uses public entry points alone."""

import inspect
import json
import re
import subprocess
import sys
import urllib.request

import typer

import tutorlens
import tutorlens.integrations
from tutorlens.cli.main import app

COMMAND = [sys.executable, "-m", "tutorlens"]


def _parameters(function):
    found = inspect.signature(function).parameters.values()
    return [[own.name, own.kind.name, None if own.default is own.empty else repr(own.default)] for own in found]


def python_names():
    """Each public name with its parameters, or with None if it takes none."""
    names = {}
    for module in (tutorlens, tutorlens.integrations):
        for name in module.__all__:
            value = getattr(module, name)
            names[f"{module.__name__}.{name}"] = _parameters(value) if inspect.isfunction(value) else None
    for kind in (tutorlens.Record, tutorlens.Result, tutorlens.Grade):
        names[f"{kind.__name__}()"] = _parameters(kind)
    model = tutorlens.load()
    (record,) = tutorlens.read([{"history": "Student: 2 + 2 = 5", "reply": "Count again."}])
    instances = [model, record, record.dialogue, *model.grade([record]), tutorlens.integrations.Reward()]
    for instance in instances:
        for name in dir(instance):
            if not name.startswith("_"):
                value = getattr(instance, name)
                names[f"{type(instance).__name__}.{name}"] = _parameters(value) if inspect.ismethod(value) else None
    names["Reward()"] = _parameters(tutorlens.integrations.Reward)
    return names


def flags(command=None, path="tutorlens"):
    """Each command's flags, with their defaults."""
    command = command or typer.main.get_command(app)
    found = {path: None}
    for parameter in command.params:
        for flag in (*parameter.opts, *parameter.secondary_opts):
            if flag.startswith("-"):
                found[f"{path} {flag}"] = repr(parameter.default)
    for name, inner in getattr(command, "commands", {}).items():
        found |= flags(inner, f"{path} {name}")
    return found


def routes():
    """Each route of a real server, and each of its query parameters."""
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            paths = json.load(opener.open(f"{address}/openapi.json"))["paths"]
        finally:
            server.terminate()
    found = []
    for path, methods in paths.items():
        for method, operation in methods.items():
            found.append(f"{method} {path}")
            found += [f"{method} {path}?{own['name']}" for own in operation.get("parameters", [])]
    return found


def key_paths(value, path=""):
    """The dotted path of every key in a JSON value."""
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        below = {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}")}
        return below | {f"{path}.{key}" for key in value}
    return set()


def json_keys(folder):
    """The keys that each command prints for programs, on the files in a release's folder."""
    rows, model = "rows.jsonl.gz", "models/stacked"
    commands = {
        "grade": f"grade {rows} --model {model} -o -",
        "identify": f"identify {rows} --model {model} -o -",
        "compare": f"compare {rows} --model {model} --baseline ada --candidate bo --fail-if-worse --margin 0.9 --json",
        "evaluate": f"evaluate {rows} --model {model} --against results/grades.parquet --json",
        "crossval": "crossval training.jsonl.gz --recipe recipes/logistic-regression.toml --unseen-tutor --json",
    }
    found = {}
    for name, arguments in commands.items():
        output = subprocess.run([*COMMAND, *arguments.split()], cwd=folder, capture_output=True, check=True).stdout
        documents = [output] if "--json" in arguments else output.splitlines()
        found[name] = sorted(key_paths([json.loads(document) for document in documents]))
    return found
