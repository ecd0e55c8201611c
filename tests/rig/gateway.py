"""The network between a client and a real server, with the troubles that a test gives it."""

import contextlib
import socket
import threading

BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
# What a connection can meet: a 502 in place of the server, or an answer that never comes back.
FAIL, SWALLOW = "fail", "swallow"


class Gateway(contextlib.AbstractContextManager):
    """Passes on every byte. Since ntfy takes absolute URLs, it also serves as a proxy to it.

    Each new connection meets the next trouble in `script`, if there is one.
    """

    def __init__(self, server):
        name, _, port = server.partition(":")
        self._server = (name, int(port))
        self.script = []
        self.heads = []  # The start of each request.
        self.holding = threading.Lock()  # While a test has it, requests wait here.
        self._live = set()
        self._sockets = []
        self._port = 0
        self.go_up()
        self.host = f"127.0.0.1:{self._port}"
        self.url = f"http://{self.host}"

    @property
    def open_connections(self):
        return len(self._live)

    def go_up(self):
        self._listener = socket.create_server(("127.0.0.1", self._port))
        self._port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def go_down(self):
        """Refuses new connections, and ends those that are open."""
        for each in [self._listener, *self._sockets]:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def fall_silent(self):
        """The open connections carry nothing more and never end, as after a change of network."""
        self._live.clear()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                self._sockets.append(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client:
            head = client.recv(65_536)
            self.heads.append(head)
            with self.holding:
                trouble = self.script.pop(0) if self.script else None
            if trouble == FAIL:
                client.sendall(BAD_GATEWAY)
                while client.recv(65_536):
                    pass
                return
            with socket.create_connection(self._server) as server:
                server.sendall(head)
                self._live.add(client)
                if trouble != SWALLOW:
                    back = [server, client, client]
                    threading.Thread(target=self._carry, args=back, daemon=True).start()
                self._carry(client, server, client)
        self._live.discard(client)

    def _carry(self, source, sink, connection):
        with contextlib.suppress(OSError):
            while data := source.recv(65_536):
                if connection in self._live:
                    sink.sendall(data)
        if connection in self._live:
            self._live.discard(connection)
            with contextlib.suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.go_down()
