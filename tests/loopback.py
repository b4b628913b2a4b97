"""An HTTP server on the loopback interface, for tests of code that makes requests."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes


@contextmanager
def run_server(build_response):
    """Yield the server's URL and the list of its requests.

    `build_response` maps a `Request` to a status and a body, which is bytes or a value to encode as JSON.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self):
            request_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(Request(self.path, dict(self.headers), request_body))
            status, body = build_response(requests[-1])
            self.send_response(status)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_GET = do_HEAD = do_POST = handle_request

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


@contextmanager
def hold_closed_port():
    """Yield the URL of a loopback port that this process has bound and that refuses connections."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound_socket.getsockname()[1]}"
