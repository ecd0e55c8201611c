"""The far end of the remote channels, on loopback: scripted services."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agent_notify.core.terminal import Terminal
from tests.rig import eventually

DROP, HANG = "drop", "hang"
CACHE_LOCKED = (500, {"code": 50001, "http": 500, "error": "internal server error"})
SEND, RECEIPTS = "/--/api/v2/push/send", "/--/api/v2/push/getReceipts"


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes
    status: int = 0  # What it was answered with.

    @property
    def json(self):
        return json.loads(self.body)


class Service(contextlib.AbstractContextManager):
    """Plays `script` first: DROP, HANG, or (status, JSON[, headers]), or None to behave."""

    def __init__(self):
        self.requests, self.script, self._closing = [], [], threading.Event()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                service.requests.append(request := Request(self.path, self.headers, body))
                step = (service.script and service.script.pop(0)) or service.behave(request)
                if step == HANG:
                    service._closing.wait()
                elif step != DROP:
                    request.status = step[0]
                    self.answer(*step)

            do_GET = do_PUT = do_POST

            def answer(self, status, data, headers=()):
                body = data if isinstance(data, bytes) else json.dumps(data).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def behave(self, request):
        # Slack answers in plain text; Discord, Telegram and plain webhooks are content with this.
        return 200, b"ok" if request.path.startswith("/slack") else {"ok": True, "result": {}}

    def wait_for(self, count):
        eventually(lambda: len(self.requests) >= count, explain=lambda: f"Got {self.requests}")
        return self.requests

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()


class Expo(Service):
    """By token: `errors` for tickets, `receipts` (an error code or "ok") and `apps`."""

    def __init__(self):
        super().__init__()
        self.errors, self.receipts, self.apps = {}, {}, {}
        self.pushed, self._tokens = [], {}

    def behave(self, request):
        if request.path == RECEIPTS:
            tokens = {id: self._tokens[id] for id in request.json["ids"]}
            ready = {id: token for id, token in tokens.items() if token in self.receipts}
            return 200, {"data": {id: _verdict(t, self.receipts[t]) for id, t in ready.items()}}
        if request.path != SEND:
            return 404, {}
        if len(request.json) > 100:
            return 400, refusal("PUSH_TOO_MANY_NOTIFICATIONS")
        apps = {}
        for push in request.json:
            apps.setdefault(self.apps.get(push["to"], "@me/app"), []).append(push["to"])
        if len(apps) > 1:
            return 400, refusal("PUSH_TOO_MANY_EXPERIENCE_IDS", details=apps)
        return 200, {"data": [self._ticket(push) for push in request.json]}

    def _ticket(self, push):
        if push["to"] in self.errors:
            return _verdict(push["to"], self.errors[push["to"]])
        self.pushed.append(push)
        self._tokens[id := f"ticket-{len(self.pushed)}"] = push["to"]
        return {"status": "ok", "id": id}


def refusal(code, **more):
    return {"errors": [{"code": code, "message": "It names ExponentPushToken[SECRET-0].", **more}]}


def _verdict(token, code):
    error = {"status": "error", "message": f'"{token}" failed', "details": {"error": code}}
    return {"status": "ok"} if code == "ok" else error


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def send(channel, alert):
    return channel.send(alert, Terminal(), claim=lambda handle: True)
