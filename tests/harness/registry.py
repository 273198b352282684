"""An npm registry on loopback, which serves the pinned agents from their installed copies."""

import contextlib
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from .paths import OTHERS_DIR


class Registry(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, box, installed=OTHERS_DIR):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.installed = installed
        self.locked = json.loads((installed / "package-lock.json").read_text())["packages"]
        del self.locked[""]
        # Its program is whole without these, which take half a minute to install.
        self.locked.get("node_modules/cline", {}).pop("dependencies", None)
        self.downloads = []
        box.write(".npmrc", f"registry={self.url}/\n")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def versions(self, name):
        found = {}
        for place, about in self.locked.items():
            if place.rpartition("node_modules/")[2] == name:
                served = {"name": name, "dist": {"tarball": f"{self.url}/{place}"}}
                found[about["version"]] = about | served
        return found


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        name = unquote(self.path.removeprefix("/"))
        versions = self.server.versions(name)
        self.send_response(200 if versions or name in self.server.locked else 404)
        self.end_headers()
        if name in self.server.locked:
            self.server.downloads.append(name.rpartition("node_modules/")[2])
            pack = ["tar", "--create", "--exclude=./node_modules", "--transform=s,^.,package,", "."]
            folder = self.server.installed / name
            subprocess.run(pack, cwd=folder, stdout=self.connection, check=False)
        else:
            self.wfile.write(json.dumps({"name": name, "versions": versions}).encode())
