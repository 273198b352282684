"""An OAuth token endpoint that accepts each refresh token once.

It is the sandbox's HTTPS proxy, and answers for the providers' hosts itself, with a certificate
that only the sandbox trusts. It connects to nothing.
"""

import base64
import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import tls

DAY = 86400
GRANT = {"expires_in": DAY, "scope": "user:inference user:profile"}
HOSTS = [*tls.TOKEN_HOSTS]


def jwt(expires, serial):
    account = {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"}
    claims = {"exp": expires, "serial": serial, "https://api.openai.com/auth": account}
    parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims, "unsigned")]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


class TokenEndpoint(ThreadingHTTPServer):
    def __init__(self, box):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issued, self.refused, self.lock = 0, [], threading.Lock()
        self.valid, self.access = "single-use-0-token", ""
        self.grant = dict(GRANT)
        self.answers = threading.Event()
        """Clear it to hold back the answer to an exchange, after the token is spent."""
        self.answers.set()
        box.env.update(
            HTTPS_PROXY=f"http://127.0.0.1:{self.server_port}",
            CODEX_CA_CERTIFICATE=box.env["NODE_EXTRA_CA_CERTS"],
        )
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def exchange(self, token, host):
        with self.lock:
            if token != self.valid:
                self.refused.append(token)
                return 400, {"error": "invalid_grant"}
            self.issued += 1
            # Google's client library ignores a new refresh token, so only its access token changes.
            if "google" not in host:
                self.valid = f"single-use-{self.issued}-token"
            self.access = jwt(int(time.time()) + DAY, self.issued)
            tokens = {"access_token": self.access, "id_token": self.access}
            return 200, tokens | {"refresh_token": self.valid} | self.grant

    def are_latest_in(self, text):
        return self.valid in text and self.access in text


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        if self.path.partition(":")[0] not in HOSTS:
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        with tls.certificate()[1].wrap_socket(self.connection, server_side=True) as inner:
            return Handler(inner, self.client_address, self.server)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        token = re.search(r"single-use-\d+-token", body)
        status, answer = 200, GRANT
        if token and self.path.endswith("/token"):
            status, answer = self.server.exchange(token[0], self.headers["Host"])
            self.server.answers.wait(60)
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)
