"""What the model is sent when a message is masked or holds a key, and what the user gets back."""

import base64
import json
import re
from pathlib import Path

import pytest

from harness import RpcError, wait_for
from harness.page import Page
from harness.webdriver import ALT, ENTER
from leaked import keys

CARD, IBAN, PHONE, IP = (
    "4111 1111 1111 1111",
    "DE89370400440532013000",
    "+44 20 7946 0958",
    "81.2.69.142",
)


def address():
    return f"{keys.letters(10).lower()}@shop.example"


def configure(box, text):
    box.write(box.config, text + (box.config.read_text() if box.config.exists() else ""))


@pytest.fixture
def in_pieces(box):
    """The model's replies come three letters at a time, which splits every placeholder."""
    whole = box.model.reply_to

    def reply_to(turn):
        reply = whole(turn)
        return re.findall(".{1,3}", "".join(reply), re.S) if isinstance(reply, list) else reply

    box.model.reply_to = reply_to


def test_a_folders_terms_are_masked_only_in_it(box):
    box.add_scripted()
    box.write(box.config, f'{box.config.read_text()}[folders."{box.project}"]\nmask = ["Wren"]\n')
    below = box.write(box.project / "below/file", "").parent

    def remark(*args):
        return box.sennight("ask", "--mask", *args, "Ask wren", cwd=box.home).stderr

    assert "Masked 1 term." in remark("--dir", below)
    assert "Nothing was masked." in remark()

    assert "Masked 1 term." in box.sennight("ask", "--mask", "Ask wren", cwd=below).stderr
    assert "Masked 1 term." in box.sennight("ask", "-c", "Ask WREN", cwd=box.home).stderr


def test_a_masked_chat_and_its_copies_stay_masked(box):
    box.add_scripted()
    configure(box, 'mask = ["Jo Malik"]\n')
    chat = box.ask(f"Write to {address()}", "--mask")["chat"]

    def remark(*args):
        return box.sennight("ask", *args, f"{address()}, jo\n  malik, Jo Maliki").stderr

    assert "Masked 1 email, 1 term." in remark("--chat", chat)
    assert "Masked 1 email, 1 term." in remark("--from", chat)
    assert "not masked" not in remark("--from", chat, "--mask")
    assert "Masked" not in remark("--chat", chat, "--as-typed")
    assert "Masked" not in remark()
    plain = box.ask("Hello")["chat"]
    assert "The copied history is not masked." in remark("--from", plain, "--mask")

    rpc, key = box.rpc(), keys.token()
    rpc.finish(chat, rpc.chat_send(chat=chat, text=f"{key} {PHONE}", keys="file"))
    said = [it["text"] for it in box.json("show", chat)["messages"] if it["role"] == "user"]
    assert said[-1].startswith("[secret in the file")
    assert "Masked 1 phone number." in box.json("show", chat)["notices"]


def test_a_chat_says_once_that_a_restart_took_its_secrets(box):
    box.add_scripted()
    cookie = keys.password()
    first, second = (box.ask(f"Cookie: v={cookie}", "--mask")["chat"] for _ in range(2))
    assert "Masked 1 cookie." in box.sennight("ask", "--chat", first, "-", input=cookie).stderr
    box.quit()

    assert "no longer knows" in box.sennight("ask", "--chat", first, "Go on").stderr
    assert "no longer knows" not in box.sennight("ask", "--chat", first, "Go on").stderr
    with pytest.raises(RpcError, match=r"Not sent.*no longer knows"):
        box.rpc().chat_send(chat=second, text=cookie)
    assert box.find(cookie) == []


def test_a_chat_is_found_and_forgotten_by_a_masked_value(box):
    box.add_scripted()
    email = address()
    chat, other = (box.ask(f"Write to {it}", "--mask")["chat"] for it in (email, address()))
    assert chat[:8] in box.sennight("earlier", email).stdout

    box.sennight("forget", "--matching", email, "--yes")

    assert [it["id"] for it in box.json("list")] == [other]
    assert box.find(email) == []


def test_the_names_of_attachments_are_masked(box):
    box.serve()
    email, rpc = address(), box.rpc()
    chat = rpc.chat_create(agent="claude")["id"]
    files = [box.write(box.project / f"{email}{end}", "Hello") for end in (".txt", ".pdf")]
    files[1].write_bytes(b"%PDF\0")
    (box.project / email).mkdir()

    def send(*paths):
        attachments = [{"type": "path", "path": str(path)} for path in paths]
        return rpc.chat_send(chat=chat, text="Look", attachments=attachments, keys="mask")

    rpc.finish(chat, send(*files))

    assert box.model.bodies("EMAIL_1") and not box.model.bodies(email.split("@")[0])
    assert f"Attached: {email}.txt, {email}.pdf" in box.sennight("export", chat).stdout
    with pytest.raises(RpcError, match="can't be masked"):
        send(box.project / email)


def test_resume_says_that_the_terminal_is_not_masked(box):
    for options, is_said in ((["--mask"], True), ([], False)):
        chat = box.ask(f"Write to {address()}", "--agent", "claude", *options)["chat"]
        done = box.sennight("resume", chat, "--", "-p", "Go on")
        assert ("terminal is not masked" in done.stderr) == is_said


def test_ask_sends_placeholders_and_shows_the_values(box, in_pieces):
    key, email, cookie = keys.token(), address(), keys.password()
    private = [key, email, cookie, CARD, IBAN, PHONE, IP, "Nightjar"]
    log = f"{email} paid with {CARD}, {IBAN}, {PHONE}, {IP} for Nightjar {key} Cookie: v={cookie} <"
    configure(box, 'mask = ["nightjar"]\n')

    done = box.sennight("ask", "--agent", "claude", "--mask", "--json", "-", input=log)

    first = json.loads(done.stdout)
    assert first["reply"] == f"echo: {log}"
    assert "Masked 1 secret, 1 cookie, 1 email, 1 IBAN, 1 card number" in done.stderr
    assert box.model.bodies(
        "<EMAIL_1> paid with <CARD_1>, <IBAN_1>, <PHONE_1>, <IP_1> for <TERM_1>"
    )
    # What was masked once is masked unasked, in a copy too, which sends the history again.
    assert key in box.ask(f"Again {email} {key}", "--from", first["chat"])["reply"]
    assert box.model.bodies("Again <EMAIL_1> <SECRET_1>")
    assert box.find(key, cookie) == []

    box.quit()
    later = box.ask("Now <EMAIL_1> <SECRET_1>", "--chat", first["chat"])
    assert later["reply"] == f"echo: Now {email} <SECRET_1>"
    assert f"{email} paid with" in box.sennight("show", first["chat"]).stdout
    assert [value for value in private if box.model.bodies(value)] == []
    assert box.on_disk(email)
    for chat in box.json("list"):
        box.sennight("delete", chat["id"])
    assert box.find(email) == []

    box.ask(log, "--agent", "claude", "--as-typed")
    assert [value for value in private if box.model.bodies(value)] == private


def test_a_piped_key_is_passed_as_a_file_and_one_that_a_tool_prints_is_named(box):
    key, other, email = keys.token(), keys.token(), address()
    settings = box.write(box.project / "settings", f"TOKEN={other}\n")
    ask = ["ask", "--incognito", "--agent", "claude", "--allow", f"RUN:cat {settings}"]

    done = box.sennight(*ask, input=f"+token = {key}\n+owner = {email}")

    assert f"passed as a file: GitHub token ghp_••••{key[-4:]}" in done.stderr
    assert box.model.bodies(email) and box.model.bodies(other) and not box.model.bodies(key)
    rotate = f"ghp_••••{other[-4:]}. Rotate it. https://github.com/settings/tokens"
    assert done.stderr.count(rotate) == 1
    assert box.find(key) == []


@pytest.mark.parametrize("choice", [None, "mask", "typed"])
def test_attached_text_files_are_checked_and_the_original_is_left(box, choice):
    box.add_scripted()
    box.serve()
    first, second, rpc = keys.token(), keys.token(), box.rpc()
    chat = rpc.chat_create()["id"]
    original = box.write(box.project / "deploy.log", f"push {first}")
    data = base64.b64encode(b"caf\xe9 " + second.encode()).decode()
    attachments = [
        {"type": "path", "path": str(original)},
        {"type": "data", "name": "pasted.txt", "mime": "text/plain", "data": data},
    ]
    message = {"chat": chat, "text": "Look", "attachments": attachments}
    assert len(rpc.chat_key_offer(**message)["keys"]) == 2

    rpc.finish(chat, rpc.chat_send(**message, keys=choice))

    assert original.read_text() == f"push {first}"
    if choice == "typed":
        assert [path.name for path in box.on_disk(second) if path.suffix == ".txt"] == [
            "pasted.txt"
        ]
        return
    assert box.on_disk(first, second) == [original]
    (copy,) = box.find("push <SECRET_1>" if choice else "push [secret in the file")
    assert copy.name == "deploy.log"
    for path in re.findall(r"file (\S+)]", copy.read_text()):
        assert Path(path).read_text() == first


def test_redacting_a_masked_detail_takes_it_from_the_chat(box):
    box.add_scripted()
    email = address()
    chat = box.ask(f"Write to {email}", "--mask")["chat"]
    assert email in box.sennight("show", chat).stdout

    box.sennight("redact", "-", "--yes", input=email)

    assert box.find(email) == []
    assert email not in box.sennight("show", chat).stdout


def test_the_window_previews_masks_and_restores(box, desktop, in_pieces):
    key, email, shown = keys.token(), address(), address()
    page = Page(box)
    page.insert(f"Compare {email} with {shown}")
    page.wait_text("Holds 2 emails", ".mask-hint")
    page.click(".mask-hint")
    page.wait_text("<EMAIL_2>", ".offer")
    page.assert_accessible()
    page.click(".maskable li:nth-child(2) input")
    page.press(ENTER)
    page.wait_reply(f"echo: Compare {email} with {shown}")
    assert box.model.bodies(f"Compare <EMAIL_1> with {shown}")

    page.send(f"Use {key} WRITE:{box.project / 'to.txt'} {email}")
    page.wait_text("Not sent", ".offer")
    page.assert_accessible()
    page.press(ALT, ENTER)
    page.wait_text("This writes the placeholder <EMAIL_1> to the file", ".subject + .caution")
    page.click("[data-kind=allow_once]")
    page.wait_reply(f"Use {key}")
    assert (box.project / "to.txt").read_text().strip() == "<EMAIL_1>"
    page.reload()
    page.wait_reply(f"Use {key}")
    assert not box.model.bodies(key) and not box.model.bodies(email)
    assert box.find(key) == []

    # A personal detail alone holds nothing back, and the chat stays masked.
    page.send(f"Call {PHONE}")
    wait_for(lambda: box.model.bodies("Call <PHONE_1>"), "the message")
