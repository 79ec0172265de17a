"""Have a language model read whole lessons."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager

from tutorlens.core import cache
from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.lessons import Lesson
from tutorlens.reading.judged import answer, request
from tutorlens.reading.judged.answer import Reading
from tutorlens.reading.judged.request import Json
from tutorlens.remote.calls import Calls
from tutorlens.remote.server import JUDGE_OPTIONS, options_in
from tutorlens.rules.house import HouseRules


class LessonJudge:
    def __init__(self, name: str, house_rules: HouseRules) -> None:
        if not name.strip():
            raise TutorlensError("judge: needs a model's name, as in judge:gpt-5.")
        self.name = name.strip()
        self._house_rules = house_rules
        self._options = options_in(JUDGE_OPTIONS)
        self.calls = Calls(answer.used_part)
        #: A hash of what its requests share, whatever the house rules.
        self.setup = cache.fingerprint(self.name, request.instructions(), self._options)[:8]

    def _parts(self, lesson: Lesson) -> list[tuple[range, Json]]:
        parts = request.parts(lesson, self._house_rules)
        return [(span, {"model": self.name, **self._options, **fields}) for span, fields in parts]

    def requests(self, lessons: Iterable[Lesson]) -> Iterator[Json]:
        return (body for lesson in lessons for _, body in self._parts(lesson))

    def forget_unusable(self, lessons: Iterable[Lesson]) -> None:
        """A batch's answer is cached without its lesson at hand, so only now can it be seen to fall short."""
        asked = [(lesson, span, body) for lesson in lessons for span, body in self._parts(lesson)]
        for (lesson, span, body), text in zip(asked, self.calls.cached(body for *_, body in asked), strict=True):
            if text is not None:
                self._joined(lesson, [(span, body)], [text])

    def announced(self, lessons: Sequence[Lesson]) -> AbstractContextManager[None]:
        self.forget_unusable(lessons)
        return self.calls.announced(self.requests(lessons), self.name)

    def read(self, lessons: Sequence[Lesson]) -> list[Reading | NoAnswerError]:
        parts = list(map(self._parts, lessons))
        texts = iter(self.calls.answers([body for own in parts for _, body in own]))
        return [
            self._joined(lesson, own, [next(texts) for _ in own]) for lesson, own in zip(lessons, parts, strict=True)
        ]

    def _joined(
        self, lesson: Lesson, parts: Sequence[tuple[range, Json]], texts: Sequence[str | NoAnswerError]
    ) -> Reading | NoAnswerError:
        whole = Reading([], [])
        failure = None
        for (span, body), text in zip(parts, texts, strict=True):
            if isinstance(text, NoAnswerError):
                failure = text
                continue
            try:
                own = answer.parse(text, span, lesson.turns, self._house_rules)
            except NoAnswerError as error:
                failure = error
                self.calls.forget([body], in_batches=True)
            else:
                whole.tags.extend(own.tags)
                whole.quotes.extend(own.quotes)
        return failure or whole
