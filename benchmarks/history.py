"""How long a history takes to import, and how much memory.

Run `python benchmarks/history.py [CALLS...]`. Each file goes through `skillyard importcalls` into an
empty SQLite database with 200 skills. Every call has a request text, and every tenth has feedback.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[1] / "manage.py")]
SKILLS = [f"skill_{number}" for number in range(200)]


def calls(count: int) -> Iterator[dict[str, object]]:
    chance, now = random.Random(0), datetime.now(UTC)
    for number in range(count):
        yield {
            "id": f"{chance.getrandbits(128):032x}",
            "at": (now - timedelta(days=30) * (1 - number / count)).isoformat(timespec="seconds"),
            "skill": chance.choice(SKILLS),
            "status": "success" if chance.random() < 0.9 else "failed",
            "latency_ms": round(chance.lognormvariate(5, 1), 1),
            "query": f"Where is order {number}? It should have come on Monday.",
            "session": f"session-{number // 4}",
            "expected_skill": "" if number % 10 else chance.choice(SKILLS),
        }


def write(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(call) + "\n" for call in calls(count))
        else:
            writer = csv.DictWriter(file, list(next(calls(1))))
            writer.writeheader()
            writer.writerows(calls(count))


def measure(count: int, suffix: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        history, catalogue = Path(name, f"calls{suffix}"), Path(name, "skills.json")
        env = {key: value for key, value in os.environ.items() if not key.startswith("SKILLYARD_")}
        env |= {"SKILLYARD_DATA_DIR": f"{name}/data", "SKILLYARD_EMBEDDING_MODEL": "none"}
        write(history, count)
        catalogue.write_text(json.dumps([{"name": skill, "description": skill} for skill in SKILLS]))
        for words in (["createkey", "importer", "--role", "operator"], ["import", str(catalogue)]):
            subprocess.run([*MANAGE, *words], env=env, check=True, stdout=subprocess.DEVNULL)
        began = time.perf_counter()
        command = [*MANAGE, "importcalls", str(history), "--as", "importer"]
        child = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
        _pid, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
    if status:
        raise SystemExit("The import failed.")
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    busy = usage.ru_utime + usage.ru_stime
    return f"| {count:,} | {suffix} | {seconds:.1f} s | {busy:.1f} s | {peak} MiB |"


if __name__ == "__main__":
    print("| Calls | File | Time | Processor time | Peak memory |\n|---|---|---|---|---|")
    for size in map(int, sys.argv[1:] or (10_000, 100_000)):
        for kind in (".csv", ".jsonl"):
            print(measure(size, kind), flush=True)
