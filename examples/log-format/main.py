def run(context, time_window, totals=None, top_errors=(), warnings=(), notice=""):
    totals = totals or {}
    sections = {
        "Entries by level": [f"{level}: {count}" for level, count in sorted(totals.items())],
        "Most frequent errors": [f"{error['count']} × {error['message']}" for error in top_errors],
        "Newest warnings": warnings,
    }
    blocks = [
        f"# Log report for the last {time_window}",
        f"Errors: {totals.get('ERROR', 0)} of {sum(totals.values())} entries. {notice}".strip(),
    ]
    for heading, lines in sections.items():
        if lines:
            blocks += [f"## {heading}", "\n".join(f"- {line}" for line in lines)]
    return "\n\n".join(blocks)
