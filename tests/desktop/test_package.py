"""The .deb, unpacked outside the checkout and used by an ordinary user."""

import configparser
import gzip
import re
import shlex
import subprocess

import pytest

from desktop.steps import close_when_idle, say, use_a_reachable_agent, wait_purged
from harness import BINARY, INCOGNITO_TITLE, REPO, Desktop, Sandbox, wait_for


def run(*command, **variables):
    env = {"PATH": "/usr/bin:/bin", **variables}
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    variables = {"HOME": folder, "SENNIGHT_BIN": BINARY, "DPKG_DEB_COMPRESSOR_TYPE": "none"}
    return run(REPO / "scripts/package", folder, **variables).strip()


def test_the_apparmor_profile_is_loaded_only_where_it_parses_and_goes_with_the_package(deb, box):
    root, calls = box.root / "machine", box.root / "calls"
    profile = root / "etc/apparmor.d/sennight"
    box.write(root / "var/lib/dpkg/status", "")
    # Stand-ins, so that nothing is loaded into this machine's kernel.
    box.write(box.bin / "aa-enabled", "#!/bin/sh\n", 0o755)
    box.write(box.bin / "apparmor_parser", f"#!/bin/sh\ntest -s $2 && echo $1 >>{calls}", 0o755)

    def dpkg(*arguments):
        calls.write_text("")
        forced = "--force-script-chrootless,not-root,depends,bad-path"
        box.run(["dpkg", f"--root={root}", f"--log={box.root}/dpkg.log", forced, *arguments])
        return calls.read_text().split()

    box.write(root / "etc/apparmor.d/abi/3.0", "")
    assert dpkg("--install", deb) == []
    assert not profile.exists()

    box.write(root / "etc/apparmor.d/abi/4.0", "")
    assert dpkg("--install", deb) == ["--replace"]
    (attached,) = re.findall(r"profile sennight (\S+) .*\{\s+userns,", profile.read_text())
    programs = run("bash", "-c", f"echo {root}{attached}").split()
    assert programs == sorted(map(str, (root / "usr/bin").iterdir()))
    assert dpkg("--install", deb) == ["--replace"], "an upgrade never unloads it"

    assert dpkg("--purge", "sennight") == ["--remove"]
    assert not profile.exists()


def test_the_package_has_its_launcher_and_manuals_and_does_the_main_job(deb, tmp_path, canary):
    assert "libwebkit2gtk-4.1-0" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    share = tmp_path / "root/usr/share"
    assert b"incognito" in gzip.decompress((share / "man/man1/sennight.1.gz").read_bytes())
    for completions in ("bash-completion/*/sennight", "zsh/*/_sennight", "fish/*/sennight.fish"):
        assert "incognito" in next(share.glob(completions)).read_text()
    for name in ("sennight", "org.sennight.Sennight"):
        assert run("desktop-file-validate", share / f"applications/{name}.desktop") == ""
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
