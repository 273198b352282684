def pytest_terminal_summary(terminalreporter):
    """Prints how many files each agent leaves, without Sennight and with it."""
    reports = [r for outcome in ("passed", "failed") for r in terminalreporter.getreports(outcome)]
    rows = [value for r in reports for name, value in r.user_properties if name == "files left"]
    if rows:
        terminalreporter.section("files left: with the text (with only the session id)")
        header = "| Agent | Mode | Unprotected | Sennight, chat open | Sennight, closed |"
        terminalreporter.write_line("\n".join([header, "|---|---|---|---|---|", *sorted(rows)]))
