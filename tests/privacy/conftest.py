def pytest_terminal_summary(terminalreporter):
    """Prints the table of docs/privacy.md, from whichever of its cells were run."""
    reports = [r for outcome in ("passed", "failed") for r in terminalreporter.getreports(outcome)]
    rows = [value for r in reports for name, value in r.user_properties if name == "files left"]
    if rows:
        terminalreporter.section("files left: with the text (with only the session id)")
        header = "| Agent | Mode | Unprotected | Sennight, chat open | Sennight, closed |"
        terminalreporter.write_line("\n".join([header, "|---|---|---|---|---|", *sorted(rows)]))
