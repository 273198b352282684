"""The .deb, unpacked outside the checkout and used by an ordinary user."""

import configparser
import gzip
import shlex
import subprocess

from desktop.steps import close_when_idle, say, use_a_reachable_agent, wait_purged
from harness import BINARY, INCOGNITO_TITLE, REPO, Desktop, Sandbox, wait_for


def test_the_package_has_its_launcher_and_manuals_and_does_the_main_job(tmp_path, canary):
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "SENNIGHT_BIN": str(BINARY)}
    env["DPKG_DEB_COMPRESSOR_TYPE"] = "none"

    def run(*command):
        return subprocess.run(
            command, env=env, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    deb = run(REPO / "scripts/package", tmp_path).strip()
    assert "libwebkit2gtk-4.1-0" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    share = tmp_path / "root/usr/share"
    assert b"incognito" in gzip.decompress((share / "man/man1/sennight.1.gz").read_bytes())
    for completions in ("bash-completion/*/sennight", "zsh/*/_sennight", "fish/*/sennight.fish"):
        assert "incognito" in next(share.glob(completions)).read_text()
    assert run("desktop-file-validate", share / "applications/sennight.desktop") == ""
    launcher = configparser.ConfigParser()
    launcher.read(share / "applications/sennight.desktop")
    entry, action = launcher["Desktop Entry"], launcher["Desktop Action incognito"]
    assert list(share.glob(f"icons/hicolor/*/apps/{entry['Icon']}.*"))
    assert action["Name"] == "New Incognito Window"

    with Sandbox(tmp_path / "root/usr/bin/sennight", unprivileged=True) as box, Desktop(box) as on:
        use_a_reachable_agent(box)
        box.spawn_logged(shlex.split(action["Exec"]))
        window = on.wait_window(INCOGNITO_TITLE)
        assert f'"{entry["StartupWMClass"]}"' in on.tool("xprop", "-id", window, "WM_CLASS")
        on.focus(window)
        say(on, canary)
        wait_for(lambda: box.in_ram(canary), "the prompt")
        (folder,) = box.space_folders()
        close_when_idle(on, window)
        wait_purged(box, folder.name)
        assert box.find(canary) == []
