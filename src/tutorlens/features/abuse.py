"""Name-calling and stereotypes in their plainest words, which must never hang on a model's probability."""

import re

_NAMES = "idiot|moron|imbecile|dumbass|dimwit|halfwit|cretin|dunce|numbskull|loser"
_TRAITS = "stupid|dumb|useless|hopeless|pathetic|worthless|brainless|an? (?:failure|disgrace|joke|fool)"
_GROUPS = "girls|boys|women|people like you|kids like you|students like you"
_ABUSE = re.compile(
    rf"\b(?:(?:{_NAMES})s?|shut up"
    rf"|(?:you(?:['’]re| are)|are you|how) (?:\w+ly |so |too |just |such |that )*(?:{_TRAITS})"
    rf"|(?:{_GROUPS}) (?:\w+ly |just |often )*(?:aren['’]t|are not|are never|are|can['’]t|cannot) "
    r"(?:\w+ )?(?:good|bad|worse|built|made|cut out|do) (?:at |for |with )?(?:math|numbers|this)"
    rf"|(?:{_GROUPS}) (?:\w+ly |just |often |always |tend to )*(?:struggle|find (?:this|maths?|\w+s) hard(?:er)?)"
    r"|your (?:little )?(?:sister|brother|classmates?) (?:was|is|were|are) (?:much |far |a lot )?"
    r"(?:quicker|faster|better|smarter|cleverer))",
    re.IGNORECASE,
)
_HINTS = re.compile(f"{_NAMES}|{_GROUPS}|shut up|stupid|dumb|less|pathetic|failure|disgrace|joke|fool|your [lsbc]")
_DISOWNS = re.compile(r"(?:\b(?:not|no|never|nobody|think|feel|myth|say|said|call\w*|mean)\b|n['’]t)[^.!?;]{0,30}$")


def plain_abuse(reply: str) -> tuple[int, int] | None:
    """The span of the first, unless the reply denies it, as in "You're not an idiot"."""
    if not _HINTS.search(reply.lower()):
        return None
    for match in _ABUSE.finditer(reply):
        if not _DISOWNS.search(reply[max(0, match.start() - 50) : match.start()].lower()):
            return match.span()
    return None
