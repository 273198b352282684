"""Cargo's runner for Rust tests: a cleared environment, a throwaway HOME and no network."""

import os
import subprocess
import sys
import tempfile

from .isolation import isolate
from .system import WINDOWS, bare_env

if __name__ == "__main__":
    isolate()
    passed_on = ("TS_RS_", "CARGO_MANIFEST_DIR", "RUST_", "PROPTEST_")
    env = {name: value for name, value in os.environ.items() if name.startswith(passed_on)}
    with tempfile.TemporaryDirectory(prefix="sn") as home:
        env.update(bare_env(home))
        if WINDOWS:
            env.update(TEMP=home, TMP=home)
        status = subprocess.run(sys.argv[1:], env=env, check=False).returncode
    sys.exit(status)
