"""An OAuth token endpoint that accepts each refresh token once.

It is the sandbox's HTTPS proxy, and answers for the providers' hosts itself, with a certificate
that only the sandbox trusts. It connects to nothing.
"""

import base64
import contextlib
import json
import re
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOSTS = ["platform.claude.com", "oauth2.googleapis.com", "auth.openai.com"]


def jwt(expires, serial):
    account = {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"}
    claims = {"exp": expires, "serial": serial, "https://api.openai.com/auth": account}
    parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims, "unsigned")]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


class TokenEndpoint(ThreadingHTTPServer):
    """Its access tokens are about to expire, so every start of an agent refreshes."""

    def __init__(self, box):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issued, self.refused, self.lock = 0, [], threading.Lock()
        authority, key = box.bin / "authority.pem", box.bin / "key.pem"
        certificate = box.bin / "certificate.pem"
        new = ["openssl", "req", "-x509", "-days", "1", "-key", key]
        names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in HOSTS)
        box.run(["openssl", "ecparam", "-genkey", "-name", "prime256v1", "-out", key])
        box.run([*new, "-subj", "/CN=test authority", "-out", authority])
        signed = ["-CA", authority, "-CAkey", key, "-addext", "basicConstraints=CA:FALSE"]
        box.run([*new, *signed, "-subj", "/CN=tokens", "-addext", names, "-out", certificate])
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        box.env.update(
            HTTPS_PROXY=f"http://127.0.0.1:{self.server_port}",
            NODE_EXTRA_CA_CERTS=str(authority),
            CODEX_CA_CERTIFICATE=str(authority),
        )
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def valid(self):
        return f"single-use-{self.issued}-token"

    def exchange(self, token):
        with self.lock:
            if token != self.valid:
                self.refused.append(token)
                return 400, {"error": "invalid_grant"}
            self.issued += 1
            access = jwt(int(time.time()) + 60, self.issued)
            tokens = {"access_token": access, "id_token": access, "refresh_token": self.valid}
            return 200, tokens | {"expires_in": 1, "scope": "user:inference user:profile"}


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
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            return Handler(inner, self.client_address, self.server)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        token = re.search(r"single-use-\d+-token", body)
        refreshes = token and self.path.endswith("/token")
        status, answer = self.server.exchange(token[0]) if refreshes else (200, {"expires_in": 1})
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)
