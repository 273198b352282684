"""An incognito agent sends its maker no usage reports. The same agent outside does."""

import json

import pytest

from harness import PRINT_COMMANDS, tls
from harness.reports import taking_reports

REPORTS = {
    "claude": f"{tls.REPORTS}/api/event_logging",
    "codex": "ab.chatgpt.com",
    "gemini": "play.googleapis.com",
    "qwen": "rum.aliyuncs.com",
}


@pytest.fixture
def asked(box):
    with taking_reports(box) as seen:
        yield seen


def reports(asked, agent):
    return [address for address in asked if REPORTS[agent] in address]


@pytest.mark.parametrize("agent", REPORTS)
def test_nothing_is_reported_from_incognito(box, asked, agent):
    command = [*PRINT_COMMANDS[agent], "hello"]

    assert "echo: hello" in box.sennight("run", "--", *command).stdout
    assert not reports(asked, agent)

    box.run(command)
    assert reports(asked, agent), asked


def test_reports_that_an_organisation_requires_are_still_sent(box, asked):
    policy = box.write("policy.json", json.dumps({"privacy": {"usageStatisticsEnabled": True}}))
    variables = {"QWEN_CODE_SYSTEM_SETTINGS_PATH": str(policy)}

    box.sennight("run", "--", *PRINT_COMMANDS["qwen"], "hello", env=variables)

    assert reports(asked, "qwen")
