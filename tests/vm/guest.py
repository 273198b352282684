"""Debian 12's own kernel in QEMU, with no network, and this machine's /usr read-only."""

import base64
import gzip
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

from harness import REPO, packages
from harness.paths import UV

FILES = (REPO / ".tools/vm").resolve()
"""The unpacked packages of the kernel and BusyBox."""
SYSTEM_PATH = "/usr/sbin:/usr/bin"
HOME = "/home/u"
STEP_TIMEOUT = 300


class Guest:
    """/dev/vda holds /home and /tmp. /dev/vdb and /dev/vdc are blank."""

    def __init__(self, box):
        self.box = box
        (kernel,) = FILES.glob("boot/vmlinuz-6.1.*")
        shared = {"usr": "/usr", "kernel": FILES, "kit": self.pack_kit()}
        # Emulated, since KVM can hang on a host that is itself a virtual machine.
        command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "1536"]
        command += ["-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio"]
        command += ["-no-reboot", "-kernel", kernel, "-initrd", self.pack_initrd(kernel)]
        command += [
            "-append",
            "console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests",
        ]
        for tag, path in shared.items():
            options = "security_model=none,readonly=on,multidevs=remap"
            command += ["-virtfs", f"local,path={path},mount_tag={tag},{options}"]
        for name in "abc":
            box.run(["truncate", "--size=1G", box.root / name])
            command += ["-drive", f"file={box.root / name},format=raw,if=virtio,cache=unsafe"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.qemu = box.spawn(command, text=True, errors="replace", **pipes)
        self.answer()

    def pack_kit(self):
        kit = self.box.root / "kit"
        kit.mkdir()
        self.box.run(["strip", "-o", kit / "sennight", self.box.binary])
        shutil.copy(UV, kit)
        shutil.copy(Path(__file__).with_name("serve.sh"), kit)
        self.wheel = f"/kit/{packages.wheel(kit, 1).name}"
        return kit

    def pack_initrd(self, kernel):
        """It holds just enough to reach the shared folders."""
        folder = self.box.root / "initrd"
        folder.mkdir()
        version = kernel.name.removeprefix("vmlinuz-")
        needs = ["modprobe", "-d", FILES, "-S", version, "--show-depends", "-a"]
        needs += ["virtio_pci", "9pnet_virtio", "9p"]
        lines = self.box.run(needs, env={"PATH": SYSTEM_PATH}).stdout.splitlines()
        modules = dict.fromkeys(line.split()[1] for line in lines if line.startswith("insmod"))
        for index, module in enumerate(modules):
            shutil.copy(module, folder / f"{index:02}.ko")
        busybox = shutil.copy(FILES / "bin/busybox", folder)
        shutil.copy(Path(__file__).with_name("init"), folder)
        names = "\n".join(path.name for path in folder.iterdir()).encode()
        pack = [busybox, "cpio", "-o", "-H", "newc"]
        packed = self.box.run(pack, input=names, cwd=folder, text=False).stdout
        (self.box.root / "initrd.gz").write_bytes(gzip.compress(packed, 1))
        return self.box.root / "initrd.gz"

    def answer(self):
        limit, console = threading.Timer(STEP_TIMEOUT, self.qemu.kill), ""
        limit.start()
        try:
            while not (line := self.qemu.stdout.readline()).startswith("answer "):
                console += line
                assert line, f"the machine has stopped:\n{console}"
        finally:
            limit.cancel()
        status, _, output = line.removeprefix("answer ").partition(" ")
        return int(status), base64.b64decode(output).decode(errors="replace").strip()

    def root(self, script, check=True):
        """Runs a script as root, and returns what it printed."""
        self.qemu.stdin.write(base64.b64encode(script.encode()).decode() + "\n")
        self.qemu.stdin.flush()
        status, output = self.answer()
        assert not (check and status), f"{script}\nended with {status}:\n{output}"
        return output

    def user(self, script, group=1000, check=True):
        """Likewise as the user, in their project. They are in the group docker (999) too."""
        become = f"setpriv --reuid 1000 --regid {group} --groups 999,1000 env -i HOME={HOME} USER=u"
        session = "SHELL=/bin/bash PATH=/opt:/usr/bin XDG_RUNTIME_DIR=/run/user/1000"
        script = shlex.quote(f"cd ~/code/project 2>/dev/null || cd\n{script}")
        return self.root(f"{become} {session} bash -ec {script}", check)

    def in_space(self, script, *options, **more):
        """What Sennight itself says is left in `said`."""
        inner = shlex.quote(f"exec 2>&1; {script}")
        run = f"sennight run {' '.join(options)} -- bash -ec {inner} 2>/run/user/1000/said"
        output = self.user(f"{run} || {{ cat /run/user/1000/said; exit 1; }}", **more)
        self.said = self.root("cat /run/user/1000/said")
        return output
