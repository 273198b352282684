"""`sennight doctor --privacy`."""

import json

from harness import AGENTS, AGENTS_DIR, NODE_DIR, layer_works, survey, walk


def files_of(box):
    return survey([p for p in walk(box.home) if p.is_file()], lambda p: p.lstat().st_mtime_ns)


def test_it_proves_each_installed_agent_private_without_the_users_account(box):
    before = files_of(box)

    findings = box.json("doctor", "--privacy", timeout=600)

    verdicts = {(finding["agent"], finding["mode"]): finding["verdict"] for finding in findings}
    assert verdicts.pop(("layer", "print")) == ("private" if layer_works() else "unavailable")
    assert verdicts == {(a, mode): "private" for a in AGENTS for mode in ("acp", "print")}, findings
    assert all(finding["contained"] for finding in findings if finding["verdict"] == "private")
    assert box.model.requests == []
    assert files_of(box) == before
    assert list(box.tmp.iterdir()) == []
    box.wait_no_processes()


def test_it_names_the_files_of_an_agent_that_has_begun_to_ignore_the_redirect(box):
    box.namespaces = False
    real = AGENTS_DIR / "node_modules/.bin/claude"
    box.write(box.bin / "claude", f'#!/bin/sh\nunset CLAUDE_CONFIG_DIR\nexec {real} "$@"\n', 0o755)
    box.write(box.bin / "codex", "#!/bin/sh\necho out of order >&2\n", 0o755)
    box.env["PATH"] = f"{box.bin}:{NODE_DIR}:/usr/bin:/bin"

    done = box.sennight("doctor", "--privacy", "--json", check=False)

    assert done.returncode == 1
    found = {(f["agent"], f["mode"]): f for f in json.loads(done.stdout)}
    assert found["claude", "print"]["verdict"] == "escaped"
    assert any(
        path.startswith("~/.claude/projects") for path in found["claude", "print"]["escaped"]
    )
    assert found["codex", "print"]["verdict"] == "unproven"
    assert "out of order" in found["codex", "print"]["problem"]
    assert found["gemini", "acp"]["verdict"] == "not_installed"
    assert found["layer", "print"]["verdict"] == "unavailable"
    assert "the kernel refuses" in found["layer", "print"]["problem"]
