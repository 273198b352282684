"""Claude Code's download host, where a newer release is always waiting for its updater."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler

from .paths import CLAUDE, CLAUDE_VERSION

NEWER_VERSION = "{}.{}".format(CLAUDE_VERSION.rpartition(".")[0], 9999)
# The pinned program under a new name, which saves sending its 300 MB.
PROGRAM = f'#!/bin/sh\nexec "{CLAUDE}" "$@"\n'.encode()


class Releases(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Keep stderr quiet."""

    def do_GET(self) -> None:
        checksum = hashlib.sha256(PROGRAM).hexdigest()
        build = {"binary": "claude", "checksum": checksum, "size": len(PROGRAM)}
        platforms = dict.fromkeys(("linux-x64", "linux-arm64"), build)
        manifest = json.dumps({"version": NEWER_VERSION, "platforms": platforms})
        data = {
            "latest": NEWER_VERSION.encode(),
            "stable": NEWER_VERSION.encode(),
            "manifest.json": manifest.encode(),
            "claude": PROGRAM,
        }.get(self.path.rpartition("/")[2])
        if data is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)
