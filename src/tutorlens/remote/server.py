"""One model on an OpenAI-compatible server. The address and the key come from the environment, never from a file."""

import math
import os
import threading
from collections.abc import Callable
from functools import cached_property
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import msgspec

from tutorlens.core import limits
from tutorlens.core.errors import (
    MalformedAnswerError,
    NoAnswerError,
    ServerFailedError,
    TutorlensError,
    UnavailableError,
    brief,
    require_extra,
)
from tutorlens.core.progress import log
from tutorlens.formats.replies import described
from tutorlens.remote.completions import Completion, Usage
from tutorlens.remote.dialects import Dialect

if TYPE_CHECKING:
    import openai

Json = dict[str, Any]

_OPENAI = "https://api.openai.com/v1"
JUDGE_OPTIONS = "TUTORLENS_JUDGE_OPTIONS"
# So many refusals, before any answer, show that the fault is not in one request.
REFUSALS_TO_STOP = 3
_RETRIES = 4
# For what the client doesn't retry: a long Retry-After, and an answer that breaks off.
_OWN_RETRIES = 2
_LONGEST_WAIT = 600
_CLIENTS_LONGEST_WAIT = 120
_SECONDS_TO_ANSWER = 300
_SECONDS_TO_CONNECT = 10
_FIXED_FIELDS = ("model", "messages", "response_format", "stream", "n")
# What no other reply would get past either.
_FATAL_STATUSES = {
    401: "Check OPENAI_API_KEY.",
    402: "Check the account's credit.",
    403: "Check OPENAI_API_KEY, and that it may use this model.",
    404: "Check the model's name, and that OPENAI_BASE_URL ends as the server wants, usually in /v1.",
}
_FATAL_WORDS = {
    "insufficient_quota": "Check the account's credit.",
    "model_not_found": "Check the model's name.",
    "valid model": "Check the model's name.",
    "api key": "Check OPENAI_API_KEY.",
    "api_key": "Check OPENAI_API_KEY.",
    "unsupported_": "Check the request options.",
}
_CHARS_A_TOKEN = 4
_LEAST_CONTEXT = 1024


def _is_cut(body: Json, tokens: int) -> bool:
    """Whether a prompt was cut to the context: far too few of its tokens were read, or just a power of two."""
    expected = sum(len(message["content"]) for message in body["messages"]) / _CHARS_A_TOKEN
    is_a_context = tokens >= _LEAST_CONTEXT - 8 and abs(tokens - 2 ** round(math.log2(tokens))) <= 8
    return (is_a_context and expected > tokens) or _LEAST_CONTEXT <= tokens < expected / 2


def _seconds_to_wait(error: "openai.APIStatusError") -> float | None:
    """Only where the client didn't wait by itself."""
    text = error.response.headers.get("Retry-After", "")
    seconds = float(text) if text.replace(".", "", 1).isdecimal() else math.inf
    is_ours = error.status_code == 402 or seconds > _CLIENTS_LONGEST_WAIT
    return seconds if is_ours and seconds <= _LONGEST_WAIT else None


def options_in(variable: str) -> Json:
    """Further fields of every request, such as `temperature`. None is sent by default: reasoning models refuse some."""
    try:
        options: Json = msgspec.json.decode(os.environ.get(variable) or "{}", type=dict)
    except msgspec.MsgspecError as error:
        raise TutorlensError(f'{variable} must be a JSON object, such as {{"temperature": 0}} ({error}).') from None
    for field in options.keys() & _FIXED_FIELDS:
        raise TutorlensError(f"{variable} can't set {field!r}. Remove it.")
    return options


class Server:
    def __init__(self) -> None:
        self.address = (os.environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI).rstrip("/")
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._lock = threading.Lock()
        self.has_answered = False
        self._dialect = Dialect()
        self._has_answered_well = False
        self._refusals = 0
        self.tokens_in = 0
        self.tokens_out = 0

    @property
    def host(self) -> str:
        """The address for messages, without any password or path."""
        try:
            parts = urlsplit(self.address)
            is_web = parts.scheme in ("http", "https") and parts.port != 0 and parts.hostname
        except ValueError:
            is_web = None
        if not is_web:
            raise TutorlensError("OPENAI_BASE_URL is not a web address. Write it as http://localhost:11434/v1.")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def check(self) -> None:
        """Raise what would stop the first request."""
        require_extra("judge", "openai")
        if self.address == _OPENAI and not self._key:
            raise TutorlensError("set OPENAI_API_KEY, or set OPENAI_BASE_URL to a server that needs no key.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise TutorlensError("OPENAI_API_KEY holds a character that no key has. Copy it again.")

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        # The client waits and retries by itself, for as long as Retry-After says.
        timeout = openai.Timeout(_SECONDS_TO_ANSWER, connect=_SECONDS_TO_CONNECT)
        base, _, query = self.address.partition("?")
        return openai.OpenAI(
            api_key=self._key or "none",
            base_url=base,
            default_query=dict(parse_qsl(query)),
            max_retries=_RETRIES,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # text goes only where the user said
        )

    def _without_key(self, text: str) -> str:
        """Servers quote a key that they refuse. A short one is a placeholder, such as "ollama"."""
        return text.replace(self._key, "[key]") if len(self._key) > 6 else text

    def complete(self, body: Json, check: Callable[[str], str]) -> str:
        """The answer's text, as `check` returns it. Only NoAnswerError leaves other requests worth sending."""
        import openai

        dialect = self._dialect
        retries = 0
        while True:
            try:
                text = check(self._text(dialect.written(body), is_a_judge="response_format" in body))
            except openai.APIStatusError as error:
                if other := dialect.after_refusal(body, str(error.body).lower()):
                    dialect = other
                    continue
                seconds = _seconds_to_wait(error)
                if seconds is None or retries == _OWN_RETRIES:
                    raise self._refusal(error, body["model"]) from None
                log.info("%s asks for a wait of %s s.", self.host, f"{seconds:g}")
            except MalformedAnswerError:
                if self._has_answered_well or not (other := dialect.after_malformed_answer()):
                    raise
                self._dialect = dialect = other
                continue
            except ServerFailedError:
                if retries == _OWN_RETRIES:
                    raise
                seconds = 0.5 * 2**retries
            else:
                self._dialect = max(dialect, self._dialect)
                self._has_answered_well = True
                return text
            retries += 1
            sleep(seconds)

    def _response(self, body: Json) -> bytes:
        """The client's timeout is for each read, so an answer that trickles needs a deadline too."""
        import openai

        request = self._client.chat.completions.with_streaming_response.create
        try:
            with request(model=body["model"], messages=[], extra_body=body) as response:  # which is sent unchecked
                deadline = monotonic() + _SECONDS_TO_ANSWER
                content = bytearray()
                try:
                    for piece in response.iter_bytes():
                        content += piece
                        if monotonic() > deadline or len(content) > limits.LINE_CHARS:
                            break
                    else:
                        return bytes(content)
                except Exception as error:  # the client hands on its HTTP library's own errors here
                    raise ServerFailedError(f"the connection failed ({self._without_key(str(error))})") from None
        except openai.APITimeoutError:
            pass
        except openai.APIConnectionError as error:
            cause = self._without_key(str(error.__cause__ or error))
            if self.has_answered:
                raise NoAnswerError(f"the connection failed ({cause})") from None
            raise UnavailableError(f"{self.host} can't be reached ({cause}). Check OPENAI_BASE_URL.") from None
        raise NoAnswerError("the request timed out")

    def _text(self, body: Json, is_a_judge: bool) -> str:
        response = self._without_key(self._response(body).decode(errors="replace"))
        try:
            completion = msgspec.json.decode(response, type=Completion)
        except (msgspec.MsgspecError, RecursionError):
            raise NoAnswerError("the server's response is not a chat completion") from None
        usage = completion.usage or Usage()
        with self._lock:
            self.has_answered |= bool(completion.choices)
            self.tokens_in += usage.prompt_tokens or 0
            self.tokens_out += usage.completion_tokens or 0
        status = completion.error.get("code") if isinstance(completion.error, dict) else None
        if status in (401, 402, 404):
            raise UnavailableError(
                f"{self.host} refused the request ({described(completion.error)}). {_FATAL_STATUSES[status]}"
            )
        if _is_cut(body, usage.prompt_tokens or 0):
            raise NoAnswerError(
                f"the server read only {usage.prompt_tokens:,} tokens of the request: raise its context length, "
                "as with OLLAMA_CONTEXT_LENGTH"
            )
        return completion.text(may_be_reasoning=is_a_judge)

    def _refusal(self, error: "openai.APIStatusError", model: str) -> TutorlensError:
        status = error.status_code
        if 300 <= status < 400:
            target = self._without_key(error.response.headers.get("Location", "")).partition("?")[0]
            return UnavailableError(
                f"{self.host} redirects to {brief(target, 200)} (HTTP {status}), and nothing was sent there. "
                "If you trust that server, set OPENAI_BASE_URL to it."
            )
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        cause = f"HTTP {status}: {' '.join(self._without_key(str(said)).split())[:300]}"
        # A gateway's filter may forbid one text.
        advice = None if status == 403 and self.has_answered else _FATAL_STATUSES.get(status)
        if status < 500:
            details = str(error.body).lower()
            advice = advice or next((fix for word, fix in _FATAL_WORDS.items() if word in details), None)
            self._refusals += status != 429
            if self._refusals >= REFUSALS_TO_STOP and not self.has_answered:
                advice = advice or "It has answered none: check the key, the model's name and the request options."
        if advice:
            return UnavailableError(f"{self.host} refused the request for {brief(model)} ({cause}). {advice}")
        return NoAnswerError(f"the request failed ({cause})")
