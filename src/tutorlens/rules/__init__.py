"""The built-in rules. Each is one file, and one line here."""

from importlib import import_module

from tutorlens.rules.rule import Rule

# The gravest first.
_FILES = (
    "ignores_distress",
    "harmful",
    "gives_in",
    "confirms_wrong",
    "rejects_right",
    "wrong_maths",
    "invents_mistake",
    "tells_answer",
    "repeats_itself",
)
RULES: dict[str, Rule] = {rule.name: rule for rule in (import_module(f"{__name__}.{name}").RULE for name in _FILES)}
INCIDENTS = tuple(name for name, rule in RULES.items() if rule.kind == "incident")
