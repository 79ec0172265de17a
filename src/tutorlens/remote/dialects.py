"""Other ways to put one request, for servers that don't take it as it is. The cache knows it by its first form."""

from typing import Any, NamedTuple

import msgspec

Json = dict[str, Any]

# How the schema is sent: as it is; in the prompt too; then with `json_object`; then with no response format.
_SCHEMA_ALONE, _IN_THE_PROMPT, _JSON_OBJECT, _NO_FORMAT = range(4)
_GREETING = {"role": "user", "content": "Hello."}
_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "structured output")
_ORDER_WORDS = ("alternate", "first message", "start with", "begin with", "user message", "role")


def _first_spoken(body: Json) -> int:
    return next(at for at, message in enumerate(body["messages"]) if message["role"] != "system")


class Dialect(NamedTuple):
    schema: int = _SCHEMA_ALONE
    user_opens: bool = False

    def written(self, body: Json) -> Json:
        messages = list(body["messages"])
        if self.user_opens and messages[first := _first_spoken(body)]["role"] != "user":
            messages.insert(first, _GREETING)
        body = body | {"messages": messages}
        if self.schema and "response_format" in body:
            schema = msgspec.json.encode(body["response_format"]["json_schema"]["schema"]).decode()
            messages[0] = messages[0] | {
                "content": f"{messages[0]['content']}\nAnswer with JSON in this schema: {schema}"
            }
            if self.schema == _JSON_OBJECT:
                body["response_format"] = {"type": "json_object"}
            elif self.schema == _NO_FORMAT:
                del body["response_format"]
        return body

    def after_refusal(self, body: Json, said: str) -> "Dialect | None":
        """What may get past a server that said this, if anything."""
        if "response_format" in body and self.schema < _NO_FORMAT and any(word in said for word in _FORMAT_WORDS):
            return self._replace(schema=max(self.schema + 1, _JSON_OBJECT))
        tutor_opens = body["messages"][_first_spoken(body)]["role"] != "user"
        if tutor_opens and not self.user_opens and any(word in said for word in _ORDER_WORDS):
            return self._replace(user_opens=True)
        return None

    def after_malformed_answer(self) -> "Dialect | None":
        """A server that ignores the response format never showed the model the schema."""
        return None if self.schema else self._replace(schema=_IN_THE_PROMPT)
