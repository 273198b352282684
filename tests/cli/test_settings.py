"""config.toml: profiles, live reloading, and mistakes that cost nothing."""

import pytest

from cli.steps import exchange, listed, new_chat, said
from harness import RpcError, Sandbox, wait_for


def agent_names(rpc):
    return {agent["name"] for agent in rpc.agent_list()}


def test_no_config_file_is_needed():
    with Sandbox() as box:
        box.serve()
        settings = box.rpc().settings_get()
        assert (settings["default_agent"], settings["problem"]) == ("claude", None)


@pytest.mark.parametrize("where", [[], ["--incognito"]], ids=["saved", "incognito"])
def test_a_profile_gives_its_agent_variables_a_private_home_and_shared_files(box, where):
    login = box.write(".mine/auth.json", "token")
    share = ["~/.mine/auth.json", "~/.mine/absent.json"]
    box.add_scripted("mine", env={"MY_MODEL": "small"}, share=share)
    script = "cd $SCRIPTED_HOME; echo $MY_MODEL $HOME $(cat auth.json) $(stat -Lc %i auth.json)"

    answer = box.ask(f"RUN:{script}", "--agent", "mine", *where)

    assert answer["reply"] == f"small {box.home} token {login.stat().st_ino}\n"
    for chat in listed(box):
        box.sennight("delete", chat)
    assert [path.read_text() for path in login.parent.iterdir()] == ["token"]


def test_the_file_is_reloaded_however_it_is_saved(box, rpc):
    box.add_scripted("in_place")
    wait_for(lambda: "in_place" in agent_names(rpc), "the reload")

    # As Notepad would write it, and by a rename as most editors do.
    text = box.config.read_text().replace("in_place", "renamed").replace("\n", "\r\n")
    box.write(box.config.with_name("new"), f"\ufeff{text}").replace(box.config)
    wait_for(lambda: "renamed" in agent_names(rpc), "the reload")
    assert box.ask("hello", "--agent", "renamed")["reply"] == "echo: hello"


def test_a_file_made_after_the_start_is_noticed():
    with Sandbox() as box:
        box.serve()
        box.add_scripted()
        rpc = box.rpc()
        wait_for(lambda: rpc.settings_get()["default_agent"] == "scripted", "the reload")


def test_a_file_linked_from_dotfiles_is_followed_and_stays_a_link(box):
    real = box.config.rename(box.project / "sennight.toml")
    box.config.symlink_to(real)
    box.serve()
    rpc = box.rpc()

    rpc.settings_set(default_agent="codex")
    assert box.config.is_symlink()
    real.write_text(real.read_text().replace("codex", "gemini"))

    wait_for(lambda: rpc.settings_get()["default_agent"] == "gemini", "the reload")


@pytest.mark.parametrize("mistake", ["oops = = 1", 'comand = ["x"]', "share = 3"])
def test_a_broken_file_names_its_line_and_leaves_the_last_good_settings(box, rpc, mistake):
    chat = new_chat(rpc)
    good = box.config.read_text()
    broken = f"{good}{mistake}\n"

    box.config.write_text(broken)

    problem = wait_for(lambda: rpc.settings_get()["problem"], "the problem")
    assert f"line {len(broken.splitlines())}" in problem
    assert box.ask("still here")["reply"] == "echo: still here"
    assert said(box, chat) == exchange("hello")
    box.config.write_text(good)
    wait_for(lambda: not rpc.settings_get()["problem"], "the problem to clear")


@pytest.mark.parametrize("text", ["oops = = 1", ""], ids=["broken", "profile missing"])
def test_a_start_with_a_bad_file_deletes_nothing(box, text):
    chat = box.ask("precious")["chat"]
    box.quit()
    good = box.config.read_text()
    box.config.write_text(text)

    assert box.json("sweep")["deleted"] == []
    done = box.sennight("ask", "--chat", chat, "hello", check=False)
    assert done.returncode == 1
    assert ("line 1" if text else "scripted") in done.stderr

    box.quit()
    box.config.write_text(good)
    assert "precious" in box.ask("RECALL", "--chat", chat)["reply"]


def test_a_broken_file_does_not_send_a_prompt_to_another_agent(box, canary):
    box.config.write_text(box.config.read_text() + "oops = = 1\n")
    done = box.sennight("ask", canary, check=False)
    assert "line" in done.stderr
    assert box.model.bodies(canary) == []


def test_changes_made_in_settings_keep_the_users_comments(box):
    text = box.config.read_text().replace('"scripted"\n', '"scripted"  # the usual\n', 1)
    box.config.write_text(f"# My settings\n{text}# The end\n")
    box.serve()
    rpc = box.rpc()

    rpc.agent_add(name="added", command=box.scripted_command(), home_env="SCRIPTED_HOME")
    rpc.settings_set(default_agent="added", quick_shortcut="Ctrl+Alt+K")

    assert box.json("show", box.ask("hello")["chat"])["agent"] == "added"
    for kept in ("# My settings", "# the usual", "# The end", "Ctrl+Alt+K"):
        assert kept in box.config.read_text()

    box.config.write_text("oops = = 1")
    with pytest.raises(RpcError, match="line 1"):
        rpc.settings_set(default_agent="codex")
    assert box.config.read_text() == "oops = = 1"


def test_an_agent_can_be_asked_to_change_the_settings(box, rpc):
    edit = 'RUN:sed -i "1s/scripted/codex/" config.toml'
    chat = box.ask(edit, "--kind", "settings", "--agent", "claude", "--allow")["chat"]
    wait_for(lambda: rpc.settings_get()["default_agent"] == "codex", "the change")
    box.sennight("delete", chat)
    assert box.config.exists()


def test_a_link_to_missing_settings_sends_no_prompt_to_another_agent(box, canary):
    real = box.config.rename(box.home / "dotfiles.toml")
    box.config.symlink_to(box.home / "unmounted.toml")
    refused = box.sennight("ask", canary, check=False)
    assert f"{box.config} is a link to something that is missing" in refused.stderr
    assert not box.model.bodies(canary)
    real.rename(box.home / "unmounted.toml")
    box.ask(canary)
    assert [chat["agent"] for chat in box.json("list")] == ["scripted"]


def test_settings_saved_as_utf16_are_refused_with_the_way_out(box, canary):
    text = box.config.read_text()
    box.config.write_text(text, encoding="utf-16")
    refused = box.sennight("ask", canary, check=False)
    assert f"{box.config} is not UTF-8 text. Save it again as UTF-8" in refused.stderr
    assert not box.model.bodies(canary)
    assert box.config.read_text(encoding="utf-16") == text
