"""The rules of docs/architecture.md that the compiler can't check."""

import graphlib
import re

import pytest

from harness import AGENTS, OTHER_AGENTS, REPO

CRATES = sorted(path.parent for path in REPO.glob("src-tauri/*/src/lib.rs"))


def code_of(file):
    """Without its comments and its tests."""
    text = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
    return re.sub(r"(?m)^\s*//.*", "", text)


def sources(folder):
    return [file for file in folder.rglob("*.rs") if "test" not in str(file.relative_to(folder))]


def uses(crate):
    """Each top-level module, with the others that it names, directly or by a re-export."""
    root = code_of(crate / "lib.rs")
    homes = {name: name for name in re.findall(r"\bmod (\w+);", root)}
    for module, names in re.findall(r"\buse (?:crate::)?(\w+)::([^;]+);", root):
        if module in homes:
            homes = dict.fromkeys(re.findall(r"\w+", names), module) | homes
    graph = {}
    for file in sources(crate):
        parts = file.relative_to(crate).parts
        module = parts[0].removesuffix(".rs")
        top = "crate|super" if len(parts) == 1 or parts[1:] == ("mod.rs",) else "crate"
        paths = re.findall(rf"(?<!super::)\b(?:{top})::(\{{[^;]*\}}|\w+)", code_of(file))
        named = {homes.get(name) for path in paths for name in re.findall(r"\w+", path)}
        graph.setdefault(module, set()).update(named - {None, module})
    return graph


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.parent.name)
def test_no_module_of_a_crate_leads_back_to_itself(crate):
    graph = uses(crate)
    assert any(graph.values()), "no use of one module by another was seen"
    graphlib.TopologicalSorter(graph).prepare()


def test_no_code_outside_an_agents_own_folder_names_it():
    def naming(agent):
        files = (file for crate in CRATES for file in sources(crate))
        return {file for file in files if re.search(agent, code_of(file), re.IGNORECASE)}

    agents = REPO / "src-tauri/agents/src"
    # The list itself, and the examples in `--help`.
    allowed = {agents / "lib.rs", REPO / "src-tauri/cli/src/args.rs"}
    for agent in AGENTS:
        found = naming(agent)
        own = {file for file in found if file.is_relative_to(agents / agent)}
        assert own and found - own <= allowed
    for agent in OTHER_AGENTS:
        assert naming(rf"\b{agent}(\b|_)") - allowed <= {agents / "offer.rs"}
        assert f"\n[{agent}]\n" in (agents / "table.toml").read_text()
