"""A loopback proxy that takes Claude Code's usage reports, and refuses every other host.

Where nothing takes them, `claude -p` waits half a second at its exit to try again.
"""

import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import tls
from .sandbox import Sandbox


@contextlib.contextmanager
def taking_reports(box: Sandbox) -> Iterator[list[str]]:
    """Yields the hosts that were asked for. Anthropic's has other uses, so its paths are noted."""
    seen: list[str] = []

    class Proxy(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with contextlib.suppress(OSError):
                super().handle()

        def log_message(self, *_: object) -> None:
            pass

        def do_CONNECT(self) -> None:
            seen.append(self.path)
            if not self.path.startswith(tls.REPORTS):
                return self.send_error(403)
            self.send_response(200)
            self.end_headers()
            with tls.certificate()[1].wrap_socket(self.connection, server_side=True) as inner:
                Proxy(inner, self.client_address, self.server)

        def do_POST(self) -> None:
            seen.append(self.headers["Host"] + self.path)
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.send_response(200 if "event_logging" in self.path else 404)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        box.export({"HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_port}"})
        try:
            yield seen
        finally:
            proxy.shutdown()
