"""One model on an OpenAI-compatible server. The address and the key come from the environment, never from a file."""

import os
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from tutorlens.core.errors import NoAnswerError, TutorlensError, UnavailableError, brief, require_extra
from tutorlens.remote.completions import Completion

if TYPE_CHECKING:
    import openai

Json = dict[str, Any]

_OPENAI = "https://api.openai.com/v1"
_RETRIES = 4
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
    "invalid model": "Check the model's name.",
    "response_format": "Choose a model and a server that support json_schema responses.",
    "unsupported_": "Check the request options.",
}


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
        return openai.OpenAI(
            api_key=self._key or "none",
            base_url=self.address,
            max_retries=_RETRIES,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # text goes only where the user said
        )

    def _without_key(self, text: str) -> str:
        """Servers quote a key that they refuse. A short one is a placeholder, such as "ollama"."""
        return text.replace(self._key, "[key]") if len(self._key) > 6 else text

    def complete(self, body: Json) -> str:
        """The answer's text. Only NoAnswerError leaves other requests worth sending."""
        import openai

        try:
            response = self._client.post("/chat/completions", cast_to=str, body=body)
        except openai.APIStatusError as error:
            raise self._refusal(error, body["model"]) from None
        except openai.APITimeoutError:
            raise NoAnswerError("the request timed out") from None
        except openai.APIConnectionError as error:
            cause = self._without_key(str(error.__cause__ or error))
            if self.has_answered:
                raise NoAnswerError(f"the connection failed ({cause})") from None
            raise UnavailableError(f"{self.host} can't be reached ({cause}). Check OPENAI_BASE_URL.") from None
        try:
            completion = msgspec.json.decode(self._without_key(response), type=Completion)
        except (msgspec.MsgspecError, RecursionError):
            raise NoAnswerError("the server's response is not a chat completion") from None
        with self._lock:
            self.has_answered = True
            if completion.usage:
                self.tokens_in += completion.usage.prompt_tokens or 0
                self.tokens_out += completion.usage.completion_tokens or 0
        return completion.text()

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
        if advice:
            return UnavailableError(f"{self.host} refused the request for {brief(model)} ({cause}). {advice}")
        return NoAnswerError(f"the request failed ({cause})")
