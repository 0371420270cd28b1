import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

LOG = Path(__file__).with_name("sample.log")
LINE = re.compile(r"(\S+) (DEBUG|INFO|WARNING|ERROR) +(.*)")
UNITS = {"m": "minutes", "h": "hours", "d": "days"}


class LogInspector:
    def execute(self, params, context):
        window = params["time_window"]
        since = datetime.now(UTC) - timedelta(**{UNITS[window[-1]]: int(window[:-1])})
        recent = [entry for entry in read_entries() if entry["at"] >= since]
        matching = [entry for entry in recent if params["level"] in ("ALL", entry["level"])]
        context.log(f"{len(matching)} of {len(recent)} entries in the last {window} match.")
        if not matching:
            return {"status": "no_data", "result": None}

        summary = {
            "notice": "This log is made up.",
            "time_window": window,
            "matched": len(matching),
            "totals": Counter(entry["level"] for entry in recent),
        }
        context.partial(summary)
        # Without its numbers, the same fault reads the same each time.
        errors = Counter(re.sub(r"\d+", "N", e["message"]) for e in recent if e["level"] == "ERROR")
        return {
            **summary,
            "top_errors": [{"message": message, "count": count} for message, count in errors.most_common(5)],
            "entries": matching[::-1][: params["limit"]],
        }


def read_entries():
    """The sample is moved in time to end now. A real log needs no such shift."""
    lines = [found.groups() for line in LOG.read_text().splitlines() if (found := LINE.fullmatch(line))]
    shift = datetime.now(UTC).replace(microsecond=0) - datetime.fromisoformat(lines[-1][0])
    return [
        {"at": datetime.fromisoformat(at) + shift, "level": level, "message": text}
        for at, level, text in lines
    ]
