"""An editor's side of the Agent Client Protocol, version 1: it starts an agent on pipes."""

import itertools
import json
import queue
import subprocess
import threading

from tests.rig.waiting import eventually


class Editor:
    def __init__(self, home, *argv, env=None):
        self._home, self._ids = home, itertools.count(1)
        self._responses, self._requests, self.heard = {}, queue.SimpleQueue(), []
        self._errors = home.root / "editor.stderr"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with self._errors.open("a") as errors:
            self.process = home.spawn(*argv, env=env, cwd=home.project, stderr=errors, **pipes)
        threading.Thread(target=self._listen, daemon=True).start()
        self._ask("initialize", protocolVersion=1, clientCapabilities={})

    def new_session(self, mode=""):
        session = self._ask("session/new", cwd=str(self._home.project), mcpServers=[])["sessionId"]
        if mode:
            self._ask("session/set_mode", sessionId=session, modeId=mode)
        return session

    def prompt(self, session, text):
        """Returns the id whose response ends the turn."""
        prompt = [{"type": "text", "text": text}]
        return self._request("session/prompt", sessionId=session, prompt=prompt)

    def response(self, id):
        return eventually(lambda: self._responses.get(id), explain=self.story)

    def next_request(self):
        eventually(lambda: not self._requests.empty(), explain=self.story)
        return self._requests.get()

    def choose(self, request, kind):
        """`kind` is `allow_once` or `reject_once`."""
        option = next(each for each in request["params"]["options"] if each["kind"] == kind)
        outcome = {"outcome": "selected", "optionId": option["optionId"]}
        self._send(id=request["id"], result={"outcome": outcome})

    def stop(self, session, *open_requests):
        """The Stop button, after which the protocol has an editor cancel what is still asked."""
        self._send(method="session/cancel", params={"sessionId": session})
        for request in open_requests:
            self._send(id=request["id"], result={"outcome": {"outcome": "cancelled"}})

    def story(self):
        """What the agent said last, and its exit code if it has gone."""
        heard = str(self.heard[-8:])[-3000:]
        return f"Exit code: {self.process.poll()}\n{heard}\n{self._errors.read_text()[-2000:]}"

    def _ask(self, method, **params):
        response = self.response(self._request(method, **params))
        assert "result" in response, response
        return response["result"]

    def _request(self, method, **params):
        self._send(id=(id := next(self._ids)), method=method, params=params)
        return id

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def _listen(self):
        with self.process.stdout, self.process.stdin:
            for message in map(json.loads, self.process.stdout):
                self.heard.append(message)
                if "method" not in message:
                    self._responses[message["id"]] = message
                elif message["method"] == "session/request_permission":
                    self._requests.put(message)
                elif "id" in message:
                    unknown = {"code": -32601, "message": "Method not found"}
                    self._send(id=message["id"], error=unknown)
