"""What a page can and cannot do, tried from inside the real webviews."""

import pytest

from desktop.steps import make_chats, open_incognito, say, wait_label, wait_purged
from harness import INCOGNITO_TITLE, MAIN_TITLE, WebDriver, wait_for

RECENT = """<?xml version="1.0" encoding="UTF-8"?>
<xbel version="1.0"><bookmark href="file:///mine.txt"/></xbel>
"""


@pytest.fixture
def driver(box, desktop):
    box.add_scripted()
    # What GTK's dialogs remember then goes to a file that a scan can read.
    box.env["GSETTINGS_BACKEND"] = "keyfile"
    driver = WebDriver(box)
    driver.switch_to("main")
    driver.find("body[data-ready]")
    return driver


def enter_incognito(box, desktop, driver):
    space, window = open_incognito(box, desktop)
    driver.switch_to(space)
    driver.find("#composer")
    return space, window


def call(driver, command, method, **params):
    answer = driver.invoke(command, method, **params)
    assert "error" not in answer, answer
    return answer["result"]


def test_a_page_reaches_only_its_own_space_and_our_two_commands(box, desktop, driver, canary):
    assert driver.js("return __SENNIGHT__.incognito") is False
    saved = box.ask("a saved chat")["chat"]
    other, _ = enter_incognito(box, desktop, driver)
    secret = box.ask(canary, "--space", other)["chat"]
    assert canary in str(call(driver, "engine", "chat_show", id=secret))
    own, _ = enter_incognito(box, desktop, driver)
    assert driver.js("return __SENNIGHT__.incognito") is True
    assert call(driver, "desktop", "info")["space"] == own
    assert "error" in driver.invoke("engine", "chat_open", chat=saved)

    for label in (own, "main"):
        driver.switch_to(label)
        assert secret not in str(call(driver, "engine", "chat_list", all=True))
        assert call(driver, "engine", "chat_search", text=canary) == []
        for command, method, params in [
            ("engine", "workspace_purge", {"workspaceId": other}),
            ("engine", "chat_show", {"id": secret}),
            ("engine", "chat_create", {"space": other}),
            ("engine", "chat_delete", {"chat": secret}),
            ("engine", "no_such_method", {}),
            ("desktop", "export", {"id": secret}),
            ("desktop", "open_folder", {"chat": secret}),
            ("desktop", "open_link", {"url": f"file://{box.home}"}),
        ]:
            error = driver.invoke(command, method, **params).get("error")
            assert error and error["code"] in ("invalid", "not_found"), (label, method, error)
        for command in ("window|destroy", "event|listen", "dialog|open", "notification|notify"):
            script = "return __TAURI_INTERNALS__.invoke(arguments[0]).catch(String)"
            assert "not allowed" in driver.js(script, f"plugin:{command}")
    assert box.in_ram(canary)


def test_a_page_stays_in_the_app_and_stores_nothing(box, desktop, driver, canary):
    outside = f"http://127.0.0.1:{box.model.server_port}/{canary}"
    for enter in (lambda: None, lambda: enter_incognito(box, desktop, driver)):
        enter()
        assert driver.js("return localStorage.getItem('note')") is None
        refused = driver.js(
            """const [outside, canary] = arguments;
            localStorage.setItem('note', canary);
            window.open(outside);
            location.href = outside;
            const script = document.createElement('script');
            script.text = 'window.ran = 1';
            const refused = [];
            return new Promise((done) => {
              document.addEventListener('securitypolicyviolation', (event) => {
                if (refused.push(event.effectiveDirective.split('-')[0]) === 3) done(refused);
              });
              document.body.append(script, Object.assign(new Image(), {src: outside}));
              fetch(outside).catch(() => {});
            });""",
            outside,
            canary,
        )
        assert sorted(refused) == ["connect", "img", "script"]
        assert driver.js("return [location.protocol, window.ran]") == ["tauri:", None]
        assert driver.js("return localStorage.getItem('note')") == canary
    assert sorted(desktop.titles().values()) == [MAIN_TITLE, INCOGNITO_TITLE]
    box.quit()
    assert box.find(canary) == []


def test_a_reload_loses_nothing_and_closing_asks_only_during_a_turn(box, desktop, driver, canary):
    space, window = enter_incognito(box, desktop, driver)
    say(desktop, f"{canary} SLEEP:600")
    wait_for(lambda: box.in_ram(canary), "the turn")
    driver.reload()
    driver.wait_text(canary, "[data-entry=user]")

    desktop.close_window(window)
    driver.find("dialog[open]")
    desktop.key("Escape")
    wait_for(lambda: not driver.texts("dialog[open]"), "the question to go")
    assert box.in_ram(canary) and window in desktop.titles()

    desktop.close_window(window)
    driver.find("dialog[open] [data-confirm]")
    driver.js("setTimeout(() => document.querySelector('[data-confirm]').click(), 100)")
    desktop.wait_closed(window)
    wait_purged(box, space)


def test_a_page_that_closes_itself_purges_its_space(box, desktop, driver):
    space, window = enter_incognito(box, desktop, driver)
    driver.click("[aria-label=Menu]")
    driver.wait_text("Close and delete", "[role=menu]")
    driver.js("""const items = [...document.querySelectorAll('[role=menuitem]')];
        const item = items.find((item) => item.innerText.includes('Close and delete'));
        setTimeout(() => item.click(), 100)""")
    desktop.wait_closed(window)
    wait_purged(box, space)

    space, window = enter_incognito(box, desktop, driver)
    driver.js("setTimeout(() => window.close(), 100)")
    desktop.wait_closed(window)
    wait_purged(box, space)


def test_an_export_reaches_its_file_and_no_list_of_recent_files(box, desktop, driver, canary):
    recent = box.write(".local/share/recently-used.xbel", RECENT)
    space, _ = enter_incognito(box, desktop, driver)
    chat = box.ask("the exported words", "--space", space)["chat"]
    request = {"method": "export", "params": {"id": chat}}
    driver.js("void __TAURI_INTERNALS__.invoke('desktop', {request: arguments[0]})", request)
    desktop.focus(desktop.wait_window("Export as Markdown"))
    file = box.root / canary / f"{canary}.md"
    file.parent.mkdir()
    desktop.key("ctrl+a")
    say(desktop, str(file))
    wait_for(lambda: file.exists() and "the exported words" in file.read_text(), "the export")

    box.quit()
    assert box.find(canary, under=[box.home, box.tmp, box.runtime]) == []
    assert "file-chooser" in (box.home / ".config/glib-2.0/settings/keyfile").read_text()
    assert recent.read_text() == RECENT


def test_links_and_folders_open_in_the_users_own_programs(box, driver):
    opened = box.root / "opened"
    box.write(box.bin / "xdg-open", f'#!/bin/sh\necho "$1" >>{opened}\n', 0o755)
    chat = box.json("show", box.ask("hello")["chat"])
    link = "https://example.invalid/a?b=$(c)&d"
    call(driver, "desktop", "open_link", url=link)
    call(driver, "desktop", "open_folder", chat=chat["id"])
    expected = {link, chat["folder"]}
    wait_for(lambda: opened.exists() and set(opened.read_text().split()) == expected, "both")


def test_settings_say_what_the_desktop_did_with_them(box, desktop, driver):
    entry = box.home / ".config/autostart/sennight.desktop"
    info = call(driver, "desktop", "info")
    assert info == {
        "space": None,
        "home": str(box.home),
        "lost_changes": 0,
        "tray": True,
        "autostart": False,
        "shortcut_problem": None,
        "shortcut": "Ctrl+Alt+Space",
        "can_stay_on_top": True,
    }
    call(driver, "desktop", "set_autostart", enabled=True)
    assert call(driver, "desktop", "info")["autostart"]
    assert f'Exec="{box.binary}" --tray' in entry.read_text()
    box.run(["desktop-file-validate", entry])
    call(driver, "desktop", "set_autostart", enabled=False)
    assert not entry.exists()

    # Openbox holds this one.
    call(driver, "engine", "settings_set", quick_shortcut="Alt+F4")
    problem = wait_for(lambda: call(driver, "desktop", "info")["shortcut_problem"], "the problem")
    assert "Alt+F4" in problem and "another program" in problem and "sennight incognito" in problem


def test_delete_in_the_tray_asks_in_the_main_window_and_names_the_chat(box, desktop):
    doomed, *_ = make_chats(box, ["doomed", *"abcdefghi"])
    box.set_clock(days=6)
    driver = WebDriver(box)
    driver.switch_to("main")
    wait_label(desktop, "doomed")
    desktop.tray_click("2 more…")
    driver.wait_text("Expiring soon", "main h1")

    desktop.tray_click("doomed", "Delete…")
    driver.wait_text("doomed", "dialog[open]")
    assert len(box.json("list")) == 10
    driver.click("dialog[open] [data-confirm]")
    wait_for(lambda: not (box.chats / doomed).exists(), "the chat to go")
    wait_label(desktop, "1 more…")
    assert len(box.json("list")) == 9
