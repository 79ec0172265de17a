"""Which labels of a chat are speakers, and which speaker is the tutor.

Both go by known roles and by how the labels take turns, never by how a name is spelled.
"""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from tutorlens.core import tally
from tutorlens.core.errors import SpeakerError, listing
from tutorlens.core.records import Role

ROLES: dict[str, Role] = {
    **dict.fromkeys(("tutor", "teacher", "assistant", "gpt", "chatgpt", "model", "ai", "bot", "instructor"), "tutor"),
    **dict.fromkeys(("student", "user", "human", "learner", "pupil", "you said"), "student"),
}
_WORD = re.compile(r"[Yy]ou said|[^\W\d_]+")
# A role alone, or in brackets, or with a name in brackets after it. Emoji and a number may stand beside it.
_ONLY_A_ROLE = re.compile(
    rf"(?:[^\w\x21-\x7e]*|[^(\[]+[(\[])({'|'.join(sorted(ROLES.keys() - {'model'}))})"
    r"(?: said)?(?: ?\d\d?)?(?: ?[(\[].*|[)\]])?[^\w\x21-\x7e]*"
)
# Words with which a label heads or introduces what follows it.
_HEADINGS = frozenset(
    "step answer final question problem solution hint note example check total part given so then first second next "  # noqa: SIM905
    "last finally remember tip rule try look now well okay ok is are the this that these it we our your let's here "
    "have get for with what how why date topic subject lesson title method working formula result equation option "
    "case recap summary idea goal reason correct wrong explanation feedback practice challenge bonus".split()
)
_NO_NAME = re.compile(r"^[\x21-\x40]|[=+×÷?!$\\\"“]|(?:\S+ ){5}")


@lru_cache(maxsize=4096)
def known_role(label: str) -> Role | None:
    """The role that a speaker's label names, as in "Maths tutor" or "Sam (pupil)". "Ai" is also a given name."""
    words = _WORD.findall(label)
    roles = {ROLES.get(word.casefold()) for word in words if word != "Ai" or len(words) == 1} - {None}
    return roles.pop() if len(roles) == 1 else None


def role_of(speaker: str, tutors: tuple[str, ...] = ()) -> Role:
    """`tutors` is what `tutors_among` found. Every other speaker with no known role is a student."""
    role = known_role(speaker) or "student"
    if speaker.strip().casefold() in tutors:
        role = "tutor"
    elif tutors and any(ROLES.get(own) == "student" for own in tutors):
        role = "student"  # where "user" is the tutor, "assistant" plays the student
    tally.speaker(speaker, role)
    return role


def tutors_among(speakers: Sequence[str], named: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The case-folded names of the tutors in a conversation, from its speakers in order and those that the user named.

    Where only one role is known, those who take turns with that role alone have the other.
    """
    if all(map(known_role, speakers)):
        return named
    order = [name for name, _ in groupby(speaker.strip() for speaker in speakers)]
    roles = {name: "tutor" if name.casefold() in named else known_role(name) for name in order}
    known = set(roles.values()) - {None}
    if named and ("tutor" in known or len(order) < 3):
        return named
    if len(known) == 1 and all(roles[first] or roles[second] for first, second in pairwise(order)):
        others = tuple(name.casefold() for name, role in roles.items() if role is None)
        return named + others if known == {"student"} else named
    raise SpeakerError(f"can't tell who the tutor is among {listing(sorted(roles))}.", roles)


def may_be_name(label: str) -> bool:
    """Whether the words before a colon could be a speaker's, unlike "Step 1" or "Here is a hint"."""
    words = re.findall(r"[\w']+", label.casefold().replace("’", "'"))
    return _HEADINGS.isdisjoint(words) and not _NO_NAME.search(label)


@lru_cache(maxsize=4096)
def _sure_role(label: str, named: tuple[str, ...]) -> Role | None:
    if label.casefold() in named:
        return "tutor"
    found = _ONLY_A_ROLE.fullmatch(label.casefold())
    return ROLES[found[1]] if found else None


def _is_mistyped(label: str, speakers: set[str]) -> bool:
    """MRBench has a "Turor", and saved results know that history with the label as text."""
    return bool(difflib.get_close_matches(label, speakers & {"Tutor", "Student"}, cutoff=0.8))


def _is_ordinary(label: str, ordinary: set[str]) -> bool:
    word = label.split()[0]
    return not word.islower() and word.lower() in ordinary


def _in_gaps(labels: Sequence[str], roles: Sequence[Role | None], awaits_reply: bool) -> Iterator[Sequence[str]]:
    """The labels that stand where the other side's turn is missing."""
    sure = [(place, role) for place, role in enumerate(roles) if role]
    is_one_sided = len({role for _, role in sure}) == 1
    if is_one_sided and sure[0][1] == "tutor":
        yield labels[: sure[0][0]]
    if awaits_reply or is_one_sided or sure[-1][1] == "tutor":
        sure.append((len(labels), "tutor" if awaits_reply else sure[-1][1]))
    for (start, before), (end, after) in pairwise(sure):
        if before == after:
            yield labels[start + 1 : end]


def speakers_among(labels: Sequence[str], text: str, named: tuple[str, ...], awaits_reply: bool) -> set[str]:
    """Which of the labels that open the lines of `text` are speakers. With `awaits_reply`, the tutor speaks next."""
    roles = [_sure_role(label, named) for label in labels]
    found = {label for label, role in zip(labels, roles, strict=True) if role}
    if all(roles):
        return found
    may_speak = {label for label in set(labels) - found if may_be_name(label) and not _is_mistyped(label, found)}
    gaps = _in_gaps(labels, roles, awaits_reply) if found and may_speak else [labels]
    names = [label for gap in gaps for label in gap if label in may_speak]
    if not names:
        return found
    # A label that comes once, and is an ordinary word elsewhere in the chat, heads a line: "Area: 12".
    ordinary = {word for word in _WORD.findall(text) if word.islower()}
    may_speak -= {name for name, count in Counter(labels).items() if count == 1 and _is_ordinary(name, ordinary)}
    # Once one speaker goes by name, so may others, wherever they come in.
    return found if may_speak.isdisjoint(names) else found | may_speak
