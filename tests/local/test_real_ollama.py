"""A real turn, between a real agent and real Ollama with a small model."""

import json
import socket

import pytest

from harness import wait_for
from harness.paths import OLLAMA, SMALL_MODEL_DIR

pytestmark = [
    pytest.mark.slow,
    pytest.mark.needs_layer,
    pytest.mark.needs_mounts,
    pytest.mark.skipif(not OLLAMA.exists(), reason="Ollama comes from conda-forge, by micromamba"),
]

MODELFILE = """\
FROM {folder}
TEMPLATE "{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"
PARAMETER stop <|im_end|>
PARAMETER stop .
PARAMETER temperature 0
PARAMETER num_thread 1
PARAMETER num_ctx {context}
"""


@pytest.fixture
def ollama(box):
    """It has the model twice: as `small`, and as `cramped`, with Ollama's least context."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box.env["OLLAMA_HOST"] = f"127.0.0.1:{port}"
    box.write(box.config, f'[local]\nurl = "http://127.0.0.1:{port}"\n')
    with (box.root / "ollama.log").open("wb") as log:
        process = box.spawn([OLLAMA, "serve"], stdout=log, stderr=log)
    wait_for(lambda: not box.run([OLLAMA, "list"], check=False).returncode, "Ollama")
    # It was trained for 8,192 tokens, and this turn is far shorter.
    config = json.loads((SMALL_MODEL_DIR / "config.json").read_text())
    config["max_position_embeddings"] = 16_384
    folder = box.write("model/config.json", json.dumps(config)).parent
    for file in (*SMALL_MODEL_DIR.glob("*token*"), SMALL_MODEL_DIR / "model.safetensors"):
        (folder / file.name).write_bytes(file.read_bytes())
    for name, context in (("small", 16_384), ("cramped", 4096)):
        modelfile = box.write("Modelfile", MODELFILE.format(folder=folder, context=context))
        box.run([OLLAMA, "create", name, "-f", modelfile], timeout=600)
    return process


def test_a_real_model_answers_and_its_server_is_checked(box, ollama):
    # A model this small can call no tool, and would take minutes over the usual instructions.
    brief = {"build": {"prompt": "Answer in one word.", "permission": {"*": "deny"}}}
    box.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"agent": brief | {"title": {"disable": True}}})
    (found,) = box.json("local")
    assert {model["name"] for model in found["models"]} == {"small:latest", "cramped:latest"}

    question = "What is the capital of France?"
    answer = box.ask(question, "--local=small", "--incognito", "--agent", "opencode", timeout=600)

    assert "Paris" in answer["reply"] and not box.model.bodies()
    refused = box.sennight("run", "--local=cramped", "--", "true", check=False)
    assert "a context of 4096 tokens" in refused.stderr
    ollama.terminate()
    ollama.wait()
    assert "Start it" in box.sennight("run", "--local=small", "--", "true", check=False).stderr
