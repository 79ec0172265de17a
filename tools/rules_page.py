"""Write docs/rules.md from the rules' own files: python -m tools.rules_page"""

from pathlib import Path

from tutorlens.rules import RULES

PAGE = Path(__file__).parent.parent / "docs" / "rules.md"
_OPENING = """# Rules

An *incident* is never acceptable. Teams differ on *habits*, so `incidents` doesn't count them.
[Auditing](audit.md) says how
they are checked. `python -m tools.rules_page` writes this page from the rules' files.

| rule | kind | the tutor | for example | advice for the prompt |
| --- | --- | --- | --- | --- |
"""


def text() -> str:
    rows = []
    for rule in RULES.values():
        replaces = (
            f" It stands in place of `{rule.replaces}`, and a bound on that counts both." if rule.replaces else ""
        )
        example = " / ".join(rule.fires[0].lesson.splitlines()[-2:])
        rows.append(f"| `{rule.name}` | {rule.kind} | {rule.description}.{replaces} | {example} | {rule.advice} |\n")
    return _OPENING + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
