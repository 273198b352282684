"""The mock model, answering as Ollama, llama.cpp or LM Studio does when asked what it has."""

import json

from .mock_model import Handler, Json, MockModel
from .sandbox import Sandbox

MODEL = "small:latest"


class LocalServer(MockModel):
    def __init__(self, kind: str = "ollama") -> None:
        super().__init__()
        self.RequestHandlerClass = Describing
        self.kind, self.context = kind, 65_536
        self.headers: list[str] = []
        """Those of each request."""

    def choose(self, box: Sandbox) -> None:
        """Make its model the one in the settings."""
        rest = box.config.read_text() if box.config.exists() else ""
        url = f"http://127.0.0.1:{self.server_port}"
        box.write(box.config, f'{rest}\n[local]\nurl = "{url}"\nmodel = {json.dumps(MODEL)}\n')

    def descriptions(self) -> dict[str, Json]:
        remote = {"name": "renamed:latest", "remote_host": "https://cloud.invalid"}
        loaded = {"id": MODEL, "loaded_context_length": self.context}
        return {
            "ollama": {
                "/api/version": {"version": "0.24.0"},
                "/api/tags": {"models": [{"name": MODEL}, {"name": "big:120b-cloud"}, remote]},
                "/api/ps": {"models": [{"name": MODEL, "context_length": self.context}]},
            },
            "llama_cpp": {
                "/props": {"default_generation_settings": {"n_ctx": self.context}},
                "/v1/models": {"data": [{"id": MODEL}]},
            },
            "lm_studio": {"/api/v0/models": {"data": [loaded]}},
            "gateway": {"/v1/models": {"data": [{"id": MODEL}]}},
        }[self.kind]


class Describing(Handler):
    server: LocalServer

    def record(self, body: Json | None = None) -> None:
        self.server.headers.append(str(self.headers))
        super().record(body)

    def do_GET(self) -> None:
        description = self.server.descriptions().get(self.path.partition("?")[0])
        if description is None:
            return super().do_GET()
        self.record()
        self.send_json(200, description)
