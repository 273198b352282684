"""Real wheels and npm packages, in two versions that add, change and drop files."""

import io
import json
import tarfile
import zipfile
from pathlib import Path

NAME = "pgpeek"
# A tool's own code has such names too.
PARTS = {
    1: ["cache/store", "history/recent", "logs", "sessions/old/state", "tmp/lock"],
    2: ["cache/store", "cache/index", "history", "logs/debug", "sessions/new/state"],
}


def wheel(folder: Path, version: int) -> Path:
    """Its command prints the version."""
    about = f"{NAME}-{version}.0.dist-info"
    files = {f"{NAME}/{part}.py": f"VERSION = {version}\n" for part in PARTS[version]} | {
        f"{NAME}/__init__.py": f"def main():\n    print({version})\n",
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version}.0\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/entry_points.txt": f"[console_scripts]\n{NAME} = {NAME}:main\n",
    }
    files[f"{about}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{about}/RECORD"])
    path = folder / f"{NAME}-{version}.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def npm_package(folder: Path, version: int) -> Path:
    """Its command prints the version."""
    about = {"name": NAME, "version": f"{version}.0.0", "bin": {NAME: "main.js"}}
    files = {f"lib/{part}.js": f"exports.version = {version};\n" for part in PARTS[version]} | {
        "package.json": json.dumps(about),
        "main.js": "#!/usr/bin/env node\nconsole.log(require('./lib/cache/store').version);\n",
    }
    path = folder / f"{NAME}-{version}.tgz"
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path
