"""Lets a loopback proxy answer for the providers' hosts, with a certificate of its own."""

import functools
import ssl
import subprocess
import tempfile
from pathlib import Path

DOWNLOADS = "downloads.claude.ai"
REPORTS = "api.anthropic.com"
TOKEN_HOSTS = ["platform.claude.com", "oauth2.googleapis.com", "auth.openai.com", "auth.kimi.com"]


@functools.cache
def certificate() -> tuple[str, ssl.SSLContext]:
    """Returns the authority that an agent must trust, and a server's context."""
    with tempfile.TemporaryDirectory() as folder:

        def openssl(*args: str) -> None:
            subprocess.run(["openssl", *args], cwd=folder, check=True, capture_output=True)

        new = ["req", "-x509", "-days", "400", "-key", "key"]
        hosts = (DOWNLOADS, REPORTS, *TOKEN_HOSTS)
        names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in hosts)
        signed = ["-CA", "authority", "-CAkey", "key", "-addext", "basicConstraints=CA:FALSE"]
        openssl("ecparam", "-genkey", "-name", "prime256v1", "-out", "key")
        openssl(*new, "-subj", "/CN=test authority", "-out", "authority")
        openssl(*new, *signed, "-subj", "/CN=mock", "-addext", names, "-out", "certificate")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(Path(folder, "certificate"), Path(folder, "key"))
        return Path(folder, "authority").read_text(), context
