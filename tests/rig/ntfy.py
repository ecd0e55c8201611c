"""The real ntfy server, with its stock cache, and a phone that listens to it."""

import contextlib
import http.client
import json
import subprocess
import threading
import urllib.error
import urllib.request

from tests.rig import eventually, need
from tests.rig.stand_ins import free_port


class Ntfy:
    """With `private` it lets in only the users that `admin` adds."""

    def __init__(self, home, private=False, settings=""):
        self.host, self._home = f"127.0.0.1:{free_port()}", home
        users = f"auth-file: {home.root / 'users.db'}\nauth-default-access: deny-all\n"
        text = f"listen-http: {self.host}\nvisitor-request-limit-burst: 100000\n{users * private}"
        self._config = home.write(f"../ntfy-{self.host[10:]}.yml", text + settings)
        self.start()

    def start(self):
        command = [need("ntfy"), "serve", "--config", self._config]
        self._process = self._home.spawn(*command, stderr=subprocess.DEVNULL)
        eventually(self._is_up)

    def stop(self):
        """Its cache is in memory, and is lost."""
        self._process.kill()
        self._process.wait()

    def admin(self, command, *args, **env):
        done = self._home.call(need("ntfy"), command, "--config", self._config, *args, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def publish(self, topic, text):
        self._request_until_served(topic, text.encode())

    def subscribe(self, topic):
        return Subscriber(f"http://{self.host}/{topic}/json")

    def cached(self, topic):
        """This can fail a publish that overlaps it. To wait for a message, subscribe."""
        body = self._request_until_served(f"{topic}/json?poll=1")
        return [json.loads(line) for line in body.splitlines()]

    def _is_up(self):
        with contextlib.suppress(OSError):
            return self._request("v1/health")

    def _request_until_served(self, path, data=None):
        def attempt():
            with allowing_a_locked_cache():
                return [self._request(path, data)]

        return eventually(attempt)[0]

    def _request(self, path, data=None):
        with urllib.request.urlopen(f"http://{self.host}/{path}", data) as response:
            return response.read()


class Subscriber:
    """Collects in `events` what is published from now on, until the server ends."""

    def __init__(self, url):
        self.events = []
        stream = urllib.request.urlopen(url)
        assert json.loads(stream.readline())["event"] == "open"
        threading.Thread(target=self._read, args=[stream], daemon=True).start()

    @property
    def showing(self):
        """The texts on a phone, where a message replaces or clears the one with its sequence id."""
        latest = {each.get("sequence_id", each["id"]): each for each in list(self.events)}
        return sorted(each["message"] for each in latest.values() if each["event"] == "message")

    def wait_for(self, count):
        eventually(lambda: len(self.events) >= count, explain=lambda: self.events)
        return self.events

    def _read(self, stream):
        with stream, contextlib.suppress(OSError, http.client.IncompleteRead):
            for event in map(json.loads, stream):
                if event["event"] != "keepalive":
                    self.events.append(event)


@contextlib.contextmanager
def allowing_a_locked_cache():
    """When a read of the cache and a write overlap, the server answers one of them with 500."""
    try:
        yield
    except urllib.error.HTTPError as error:
        error.close()
        if error.code != 500:
            raise
