"""What the model is sent when a message is masked or holds a key, and what the user gets back."""

import base64
import json
import re
from pathlib import Path

import pytest

from harness import wait_for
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
        return box.sennight("ask", "--mask", *args, "Ask wren").stderr

    assert "Masked 1 term." in remark("--dir", below)
    assert "Nothing was masked." in remark()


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

    # A personal detail alone holds nothing back.
    page.send(f"Call {PHONE}")
    wait_for(lambda: box.model.bodies(PHONE), "the message")
