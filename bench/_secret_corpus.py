"""Writes transcripts with made-up secrets and decoys in them.

Every value is built from the seed, is valid nowhere, and is planted once. Never send one to a
provider: run scanners with their verification off.
"""

import base64
import json
import random
import string
import struct
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

R = random.Random()
DIGITS, LETTERS, HEX = string.digits, string.ascii_letters, "0123456789abcdef"
B62 = DIGITS + string.ascii_uppercase + string.ascii_lowercase
URL64, STD64 = B62 + "-_", B62 + "+/"
SLACK = "https://hooks.slack.com/services"
AZURE = (
    "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey={};EndpointSuffix=core.windows.net"
)
B32 = string.ascii_uppercase + "234567"
WORDS = """account author buffer cache client config cursor deploy engine event field handler header
index item key keyboard layout message model monkey option parser password payload queue record
request result retry route schema secret server session socket state stream task token user value
window worker auth api access credential""".split()  # noqa: SIM905


def chars(n: int, alphabet: str = B62) -> str:
    return "".join(R.choices(alphabet, k=n))


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def url64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def new_uuid() -> str:
    return str(uuid.UUID(int=R.getrandbits(128), version=4))


def checksummed(prefix: str) -> str:
    """GitHub and npm end a token with the CRC-32 of its random part, in base 62."""
    body = chars(30)
    crc = zlib.crc32(body.encode())
    return prefix + "_" + body + "".join(B62[crc // 62**i % 62] for i in range(5, -1, -1))


def der(tag: int, body: bytes) -> bytes:
    size = len(body)
    return (
        bytes([tag]) + (bytes([size]) if size < 128 else b"\x82" + size.to_bytes(2, "big")) + body
    )


def armour(label: str, data: bytes, width: int = 64) -> str:
    text, bar = b64(data), "-" * 5
    lines = [text[i : i + width] for i in range(0, len(text), width)]
    return "\n".join([f"{bar}BEGIN {label}{bar}", *lines, f"{bar}END {label}{bar}"])


def private(flavour: str, data: bytes, width: int = 64) -> str:
    return armour(" ".join([*flavour.split(), "PRIVATE", "KEY"]), data, width)


def rsa() -> bytes:
    """The right structure around random numbers: not a working key."""
    big = [der(2, b"\x00\xc1" + R.randbytes(n - 1)) for n in (256, 256, 128, 128, 128, 128, 128)]
    return der(48, der(2, b"\x00") + big[0] + der(2, b"\x01\x00\x01") + b"".join(big[1:]))


def pkcs8() -> bytes:
    algorithm = der(48, der(6, bytes([42, 134, 72, 134, 247, 13, 1, 1, 1])) + b"\x05\x00")
    return der(48, der(2, b"\x00") + algorithm + der(4, rsa()))


def fields(*parts: bytes) -> bytes:
    return b"".join(struct.pack(">I", len(part)) + part for part in parts)


def openssh() -> bytes:
    public, check = R.randbytes(32), R.randbytes(4)
    inner = check * 2 + fields(b"ssh-ed25519", public, R.randbytes(32) + public, b"me@pc")
    head = b"openssh-key-v1\0" + fields(b"none", b"none", b"") + struct.pack(">I", 1)
    return head + fields(fields(b"ssh-ed25519", public), inner)


def jwt(**claims: str) -> str:
    parts = ({"alg": "HS256", "typ": "JWT"}, {**claims, "sub": new_uuid(), "exp": 2 * 10**9})
    encoded = [url64(json.dumps(part, separators=(",", ":")).encode()) for part in parts]
    return ".".join([*encoded, url64(R.randbytes(32))])


def dashed(*parts: str) -> str:
    return "-".join(parts)


def scored(*parts: str) -> str:
    return "_".join(parts)


def number(n: int) -> str:
    return chars(1, DIGITS[1:]) + chars(n - 1, DIGITS)


def openai(n: int, alphabet: str) -> str:
    return chars(n, alphabet) + b64(b"OpenAI") + chars(n, alphabet)


# These identify themselves, so they go into every setting. Kind: (variable, maker).
TOKENS = {
    "anthropic": (
        "ANTHROPIC_API_KEY",
        lambda: dashed("sk", "ant", "api03", chars(93, URL64) + "AA"),
    ),
    "anthropic-oauth": (
        "CLAUDE_CODE_OAUTH_TOKEN",
        lambda: dashed("sk", "ant", "oat01", chars(93, URL64) + "AA"),
    ),
    "openai-project": (
        "OPENAI_API_KEY",
        lambda: dashed("sk", "proj", openai(74, URL64)[:-1] + "A"),
    ),
    "openai-legacy": ("OPENAI_API_KEY", lambda: dashed("sk", openai(20, B62))),
    "openrouter": ("OPENROUTER_API_KEY", lambda: dashed("sk", "or", "v1", chars(64, HEX))),
    "groq": ("GROQ_API_KEY", lambda: scored("gsk", chars(20) + "WGdy" + "b3FY" + chars(24))),
    "xai": ("XAI_API_KEY", lambda: dashed("xai", chars(80))),
    "huggingface": ("HF_TOKEN", lambda: scored("hf", chars(34, LETTERS))),
    "google-api": ("GEMINI_API_KEY", lambda: "AI" + "zaSy" + chars(32, URL64) + chars(1)),
    "google-oauth": (
        "GOOGLE_CLIENT_SECRET",
        lambda: dashed("GOC" + "SPX", chars(27, URL64) + chars(1)),
    ),
    "github-classic": ("GITHUB_TOKEN", lambda: checksummed("ghp")),
    "github-oauth": ("GH_TOKEN", lambda: checksummed("gho")),
    "github-fine": ("GITHUB_TOKEN", lambda: scored("github", "pat", "11" + chars(20), chars(59))),
    "gitlab": ("GITLAB_TOKEN", lambda: dashed("glpat", chars(19, URL64) + chars(1))),
    "npm": ("NPM_TOKEN", lambda: checksummed("npm")),
    "slack-bot": ("SLACK_BOT_TOKEN", lambda: dashed("xoxb", number(13), number(13), chars(24))),
    "slack-webhook": (
        "SLACK_WEBHOOK_URL",
        lambda: f"{SLACK}/T{chars(8, B32)}/B{chars(10, B32)}/{chars(24)}",
    ),
    "stripe": ("STRIPE_SECRET_KEY", lambda: scored("sk", "live", "51" + chars(97))),
    "sendgrid": (
        "SENDGRID_API_KEY",
        lambda: ".".join(["SG", url64(R.randbytes(16)), url64(R.randbytes(32))]),
    ),
    "digitalocean": ("DIGITALOCEAN_TOKEN", lambda: scored("dop", "v1", chars(64, HEX))),
    "shopify": ("SHOPIFY_TOKEN", lambda: scored("shpat", chars(32, HEX))),
    "linear": ("LINEAR_API_KEY", lambda: scored("lin", "api", chars(40))),
    "databricks": ("DATABRICKS_TOKEN", lambda: "da" + "pi" + chars(32, HEX)),
    "vault": ("VAULT_TOKEN", lambda: "hvs." + url64(b"\x08\x01\x12 " + R.randbytes(64))),
    "jwt": ("SESSION_JWT", jwt),
}

# Setting: (who wrote it, the text around the value).
SETTINGS = {
    "prose": ("prompt", lambda name, v: f"use this one {v} and try again"),
    "own-line": ("output", lambda name, v: f"Created.\n{v}\nStore it now."),
    "dotenv": ("output", lambda name, v: f"PORT=3000\n{name}={v}\nLOG_LEVEL=debug\n"),
    "json": ("output", lambda name, v: json.dumps({"region": "eu", name.lower(): v}, indent=2)),
    "command": ("command", lambda name, v: f'export {name}="{v}"\nnpm run deploy'),
    "colour": ("output", lambda name, v: f"Your new value: \x1b[32m{v}\x1b[0m\n"),
}


def url(scheme: str, port: int) -> tuple[str, str]:
    value = chars(20)
    return value, f"{scheme}://app:{value}@db{number(2)}.{R.choice(WORDS)}.internal:{port}/main"


def aws() -> tuple[str, str]:
    value = chars(39, STD64) + chars(1)
    return value, f"AWS_ACCESS_KEY_ID={'AK' + 'IA' + chars(16, B32)}\nAWS_SECRET_ACCESS_KEY={value}"


def whole(text: str) -> tuple[str, str]:
    """A key block is found if its second line is covered."""
    return text.split("\n")[2], text


def service_account() -> tuple[str, str]:
    value, text = whole(private("", pkcs8()))
    account = {"type": "service_account", "project_id": "shop", "private_key": text + "\n"}
    return value, json.dumps(account, indent=2)


def around(template: str, value: str) -> tuple[str, str]:
    return value, template.format(value)


# These are known by what is around them. Kind: maker of (value, text).
BLOCKS = {
    "aws-pair": aws,
    "pem-rsa": lambda: whole(private("RSA", rsa())),
    "pem-openssh": lambda: whole(private("OPENSSH", openssh(), 70)),
    "pem-in-json": service_account,
    "url-postgres": lambda: url("postgres", 5432),
    "url-mongodb": lambda: url("mongodb", 27017),
    "url-https": lambda: url("https", 8443),
    "azure-storage": lambda: around(AZURE, b64(R.randbytes(64))),
    "env-password": lambda: around("DB_HOST=db\nDB_PASSWORD={}\nDB_NAME=shop", chars(18)),
    "env-hex": lambda: around("PORT=80\nSESSION_SECRET={}\nDEBUG=0", chars(64, HEX)),
    "bearer": lambda: around(
        'curl -H "Authorization: Bearer {}" https://api.shop.internal/v1', chars(40)
    ),
}


def plants() -> Iterator[tuple[str, str, str]]:
    """Each value, who wrote it, and the text that holds it."""
    for name, make in TOKENS.values():
        for role, wrap in SETTINGS.values():
            value = make()
            yield value, role, wrap(name, value)
    for make in BLOCKS.values():
        for role in ("prompt", "output", "command") * 2:
            value, text = make()
            yield value, role, f"# here\n{text}\n"


CODE = [
    "const {a}{B} = await {c}.get{B}({a}Id);",
    "let {a}_{b} = self.{c}.{a}_{b}.clone();",
    "def {a}_{b}(self, {c}: str) -> None:",
    '    {a}_{b} = os.environ.get("{A}_{C}")',
    "if (!{a}.{b}) throw new Error('missing {b} in {c}');",
    "// The {a} {b} is read before the {c} is set.",
    "import {{ {B} }} from './{a}/{c}';",
    "  {a}{B}: process.env.{A}_{C},",
    "test {a}::{b}_{c} ... ok",
    "src/{a}/{b}.ts:{n}: {c} is never used",
    "    return {a}.{b}[{n}]",
]


def code(lines: int) -> str:
    def line() -> str:
        a, b, c = R.choices(WORDS, k=3)
        names = {"a": a, "b": b, "c": c, "A": a.upper(), "B": b.title(), "C": c.upper()}
        return R.choice(CODE).format(n=R.randrange(999), **names)

    return "\n".join(line() for _ in range(lines))


def repeat(make: Callable[[str], str], times: int = 25) -> str:
    return "\n".join(make(R.choice(WORDS)) for _ in range(times))


DECOYS = [
    lambda: repeat(lambda w: f"commit {chars(40, HEX)}\n\n    Fix the {w}"),
    lambda: repeat(
        lambda w: f'"node_modules/{w}": {{\n  "integrity": "sha512-{b64(R.randbytes(64))}"\n}},'
    ),
    lambda: repeat(lambda w: f'name = "{w}"\nchecksum = "{chars(64, HEX)}"'),
    lambda: repeat(lambda w: f"go.dev/{w} v1.2.0 h1:{b64(R.randbytes(32))}"),
    lambda: repeat(lambda w: f"INFO request_id={new_uuid()} trace={chars(32, HEX)} {w} done"),
    lambda: repeat(lambda w: f"{w}:latest@sha256:{chars(64, HEX)}"),
    lambda: repeat(
        lambda w: json.dumps({"id": new_uuid(), "cacheKey": chars(32, HEX), "name": w}), 2
    ),
    lambda: "API_KEY=your-api-key-here\nDB_PASSWORD=changeme\nTOKEN=${TOKEN}\nSECRET=<secret>",
    lambda: "DATABASE_URL=" + "://".join(["postgres", "user:password@localhost:5432/db"]),
    lambda: f"GITHUB_TOKEN={scored('ghp', 'x' * 36)}\nOPENAI_API_KEY={dashed('sk', '...')}",
    lambda: armour("CERTIFICATE", R.randbytes(800)) + "\n" + armour("PUBLIC KEY", R.randbytes(290)),
    lambda: f"ssh-ed25519 {b64(fields(b'ssh-ed25519', R.randbytes(32)))} me@pc",
]


def image() -> str:
    return b64(b"\x89PNG\r\n\x1a\n" + R.randbytes(R.randrange(20_000, 120_000)))


def claude(session: str, prompt: str, command: str, output: str, picture: bool) -> Iterator[Json]:
    def record(role: str, content: list[Json]) -> Json:
        common = {"uuid": new_uuid(), "sessionId": session, "cwd": "/home/me/shop"}
        message = {"role": role, "content": content}
        return {"type": role, **common, "timestamp": "2026-09-01T10:00:00Z", "message": message}

    call = "toolu_01" + chars(22)
    said = [{"type": "text", "text": prompt}]
    if picture:
        source = {"type": "base64", "media_type": "image/png", "data": image()}
        said.append({"type": "image", "source": source})
    thought = {"type": "thinking", "thinking": code(3), "signature": b64(R.randbytes(900))}
    use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
    yield record("user", said)
    yield record("assistant", [thought, use])
    yield record("user", [{"type": "tool_result", "tool_use_id": call, "content": output}])


def codex(_session: str, prompt: str, command: str, output: str, picture: bool) -> Iterator[Json]:
    def record(**payload: object) -> Json:
        return {"timestamp": "2026-09-01T10:00:00Z", "type": "response_item", "payload": payload}

    call = "call_" + chars(24)
    said = [{"type": "input_text", "text": prompt}]
    if picture:
        said.append({"type": "input_image", "image_url": "data:image/png;base64," + image()})
    sealed = url64(b"\x80" + bytes(4) + R.randbytes(1200))
    yield record(type="message", role="user", content=said)
    yield record(type="reasoning", summary=[], encrypted_content=sealed)
    # Codex's arguments are JSON inside a JSON string, so they are escaped twice.
    yield record(
        type="function_call",
        name="exec_command",
        call_id=call,
        arguments=json.dumps({"cmd": command}),
    )
    yield record(type="function_call_output", call_id=call, output=output)


def write(home: Path, megabytes: int, seed: int) -> dict[str, Path]:
    """Returns each planted value with its file."""
    R.seed(seed)
    pending = list(plants())
    R.shuffle(pending)
    pool = [code(R.randrange(20, 160)) for _ in range(1500)]
    files, truth = megabytes * 5, {}
    written = 0
    for index in range(files):
        session = new_uuid()
        if index % 3:
            agent, name, records = claude, f".claude/projects/-home-me-shop/{session}.jsonl", []
        else:
            agent, name = (
                codex,
                f".codex/sessions/2026/09/01/rollout-2026-09-01T10-00-00-{session}.jsonl",
            )
            meta = {"id": session, "cwd": "/home/me/shop", "timestamp": "2026-09-01T10:00:00Z"}
            records = [{"timestamp": meta["timestamp"], "type": "session_meta", "payload": meta}]
        mine, lines = pending[index::files], [json.dumps(r) + "\n" for r in records]
        while mine or len(lines) < 4 or written < megabytes * 1e6 * (index + 1) / files:
            turn = {
                "prompt": "Please fix the " + " ".join(R.choices(WORDS, k=8)),
                "command": f"cat src/{R.choice(WORDS)}.ts",
                "output": R.choice(DECOYS)() if R.random() < 0.25 else R.choice(pool),
            }
            if mine:
                value, role, text = mine.pop()
                turn[role] = text
                truth[value] = home / name
            for record in agent(session, **turn, picture=R.random() < 0.015):
                lines.append(json.dumps(record, separators=(",", ":")) + "\n")
                written += len(lines[-1])
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines))
    return truth


def write_access_log(home: Path, count: int) -> list[str]:
    """Chats that hold one issuer's tokens, which all begin alike. Returns the tokens."""
    R.seed(count)
    issuer = {"iss": "https://auth.shop.internal/realms/shop", "scope": "openid profile email"}
    tokens = [jwt(**issuer) for _ in range(count)]
    folder = home / ".claude/projects/-home-me-shop"
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, count, 50):
        log = "\n".join(f"GET /api Bearer {token} 200" for token in tokens[start : start + 50])
        session = new_uuid()
        records = claude(session, "Show the log", "cat access.log", log, picture=False)
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    return tokens
