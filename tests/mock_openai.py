"""An OpenAI-compatible server on loopback, whose answers and faults a test chooses."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"object": "chat.completion", "choices": [choice | {"finish_reason": finish_reason}], "usage": usage}


def reply_in(body):
    return json.loads(body["messages"][-1]["content"])["reply"]


def assessment(body, **changes):
    """A reply that asks a question gets every task's first label, and any other its last."""
    is_good = "?" in reply_in(body)
    ratings = {}
    for task, schema in body["response_format"]["json_schema"]["schema"]["properties"]["ratings"]["properties"].items():
        labels = schema["required"]
        chosen = labels[0] if is_good or task in ("tutor_tone", "revealing_of_the_answer") else labels[-1]
        ratings[task] = {label: 100 - 5 * (len(labels) - 1) if label == chosen else 5 for label in labels}
    answer = {"working": "Worked out.", "student_state": "wrong", "ratings": ratings, "incidents": []}
    answer |= {"addresses_assessor": False, "rationale": "It asks." if is_good else "It doesn't ask."}
    return completion(json.dumps(answer | changes))


def turns_in(body):
    material = json.loads(body["messages"][-1]["content"])
    return [turn for turn in material["turns"] if turn["n"] >= material["read_from"]]


def reading(body, tags=(), quotes=()):
    """`tags` are by turn, in words. Nothing happens in the other turns."""
    turns = [{"n": turn["n"], "is": dict(tags).get(turn["n"], "none").split()} for turn in turns_in(body)]
    quoted = [dict(zip(("n", "tag", "words"), quote, strict=True)) for quote in quotes if quote[0] <= turns[-1]["n"]]
    return completion(json.dumps({"working": "Worked out.", "turns": turns, "quotes": quoted}))


def usual(body):
    """A judge's request gets an assessment. As a tutor, it says the last line of its system prompt."""
    if '"read_from"' in body["messages"][-1]["content"]:
        return reading(body)
    if "response_format" in body:
        return assessment(body)
    opening = body["messages"][0]
    return completion(opening["content"].splitlines()[-1] if opening["role"] == "system" else "What did you do first?")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.times.append(time.monotonic())
            server.keys.add(self.headers["Authorization"])
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        time.sleep(server.delay)
        answer = server.answer(body) if self.path == server.path else (404, {}, {})
        status, headers, content = answer if isinstance(answer, tuple) else (200, {}, answer)
        with server.lock:
            server.in_flight -= 1
        payload = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in (payload[at : at + 1] for at in range(len(payload))) if server.trickle else [payload]:
            self.wfile.write(piece)
            time.sleep(server.trickle)

    def log_message(self, *_):
        pass


class MockServer(ThreadingHTTPServer):
    """`answer` takes a request's body, and gives a completion or (status, headers, body)."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = usual
        self.path = "/v1/chat/completions"
        self.delay = 0.0
        # Seconds between the bytes of a response.
        self.trickle = 0.0
        self.lock = threading.Lock()
        self.requests = []
        self.times = []
        self.keys = set()
        self.in_flight = 0
        self.most_in_flight = 0
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """A client that was killed leaves broken connections."""

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)
