"""A scripted model API on loopback: the one part of an agent that the tests do not run for real."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.rig import protocols
from tests.rig.steps import Fail, Say, Stall
from tests.rig.waiting import eventually

PRIVATE = "confidential"  # In every prompt, answer and error, so that a leak is easy to look for.
QUESTION = {
    "question": f"Which {PRIVATE} colour?",
    "header": "Colour",
    "options": [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}],
}


@dataclass
class Request:
    headers: dict
    body: dict

    @property
    def text(self):
        """Everything that the model was shown, as JSON."""
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def prompt(self):
        """The newest scripted prompt that was said to the model, rather than by it."""
        messages = next(filter(None, map(self.body.get, ("messages", "input", "contents"))), [])
        heard = [m for m in messages if m.get("role") == "user" or m.get("type") == "agent_message"]
        return ["", *re.findall(rf"{PRIVATE}-prompt-\d+", json.dumps(heard))][-1]

    @property
    def source(self):
        """Which of Codex's threads asks, such as `thread_title`."""
        return json.loads(self.headers.get("x-codex-turn-metadata", "{}")).get("thread_source")

    @property
    def wants_title(self):
        if "User's first message:" in self.text:  # Codex's adapter for editors asks so.
            return True
        if "x-codex-turn-metadata" in self.headers:
            return self.source == "thread_title"
        return not self.body.get("tools")


class Model:
    def __init__(self):
        self.requests = []  # All but those for a title.
        self._scripts = {}
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def script(self, *steps):
        """A new prompt. Each request that follows it gets the next step, and after those a `Say`.

        A step may also be a function from the request to a step.
        """
        prompt = f"{PRIVATE}-prompt-{len(self._scripts)}"
        self._scripts[prompt] = iter(steps)
        return prompt

    def asked(self, prompt):
        return [request for request in self.requests if request.prompt == prompt]

    def wait_for(self, text):
        """The first request that holds this text."""
        return eventually(
            lambda: next((request for request in self.requests if text in request.text), None),
            explain=lambda: f"The model never saw {text!r}.",
        )

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _step_for(self, request):
        if request.wants_title:
            return Say(json.dumps({"title": f"A {PRIVATE} title"}))
        step = next(self._scripts.get(request.prompt, iter(())), Say(f"A {PRIVATE} answer."))
        self.requests.append(request)
        return step(request) if callable(step) else step

    def _hold(self, stall):
        if stall:
            stall.reached.set()
            while not (stall.released.wait(0.05) or self._closed.is_set()):
                pass


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (protocol := protocols.BY_PATH.get(self.path.partition("?")[0])):
            return self._fail(404)
        headers = {name.lower(): value for name, value in self.headers.items()}
        step = self.server.model._step_for(Request(headers, json.loads(body)))
        with contextlib.suppress(ConnectionError):  # An interrupted agent hangs up.
            return self._answer(protocol, step)

    def _answer(self, protocol, step):
        stall, step = (step, step.then) if isinstance(step, Stall) else (None, step)
        if isinstance(step, Fail):
            self.server.model._hold(stall)
            self._fail(step.status)
            return
        events = protocol(step)
        self._start(200, "text/event-stream")
        self._event(next(events))
        self.server.model._hold(stall)
        for event in events:
            self._event(event)
        if protocol is protocols.chat_completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _fail(self, status):
        self._start(status, "application/json")
        kind = "invalid_request_error" if status == 400 else "api_error"
        error = {"type": kind, "code": status, "message": f"A {PRIVATE} error."}
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def _start(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, *_):
        pass
