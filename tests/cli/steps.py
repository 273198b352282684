"""Steps that many of these tests share."""

from datetime import datetime

from harness import wait_for
from harness.system import WINDOWS

AGENT = "scripted_agent.py"
SAY_FOLDER = "RUN:cd" if WINDOWS else "RUN:pwd"
SAY_SPACE = "RUN:echo %SENNIGHT_SPACE%" if WINDOWS else "RUN:echo $SENNIGHT_SPACE"


def is_closed_to_others(folder):
    """On Windows, all of a user's profile is."""
    return WINDOWS or folder.stat().st_mode & 0o777 == 0o700


def listed(box, *flags):
    return [chat["id"] for chat in box.json("list", *flags)]


def said(box, chat):
    """What the user and the agent said, as `show` gives it."""
    messages = box.json("show", chat)["messages"]
    return [(m["role"], m["text"]) for m in messages if m["role"] != "tool"]


def exchange(*prompts):
    return [pair for text in prompts for pair in (("user", text), ("agent", f"echo: {text}"))]


def new_chat(rpc, text="hello", **options):
    chat = rpc.chat_create(**options)["id"]
    rpc.turn(chat, text)
    return chat


def chat_of(rpc, chat):
    return rpc.chat_open(chat=chat)["chat"]


def session_of(rpc, chat):
    return rpc.chat_open(chat=chat)["session"]


def entries(rpc, chat, kind):
    return [entry for entry in rpc.chat_open(chat=chat)["entries"] if entry["type"] == kind]


def wait_ready(rpc, chat):
    wait_for(lambda: session_of(rpc, chat)["phase"] == "ready", "the agent to start")


def start_long_turn(rpc, chat, text=""):
    """Returns once the agent is in the middle of a reply that would take an hour."""
    turn = rpc.chat_send(chat=chat, text=f"{text} STREAM:36000:0.1")
    wait_for(lambda: rpc.chat_progress(chat=chat, turn=turn)["text"], "the reply to begin")
    return turn


def moment(text):
    return datetime.fromisoformat(text)


def kill_engine(box):
    """Kill it, and wait until its guardian has finished."""
    box.engine().kill()
    box.wait_no_processes()
