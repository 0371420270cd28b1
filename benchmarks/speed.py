"""Skillyard in both modes, and ContextForge if given, side by side on the same upstream.

Run `python -m benchmarks.speed [PYTHON]`, where PYTHON has mcp-contextforge-gateway 1.1.0 and gunicorn.
They take turns in short rounds, so that a host whose speed drifts treats them alike.
"""

import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks import gateways, load

SKILLS, ROUNDS, STARTS = 200, 7, 3
# As long as the period of Skillyard's rollups, so that each round pays for counting its calls.
SECONDS = 5


def one_round(gateway):
    run, call = partial(load.run, gateway.url, gateway.key), load.calling(gateway.tools)
    run(call, 16, 2)
    spent, busy = gateway.cpu_seconds(), run(call, 16, SECONDS)
    figures = {
        "Processor time per call, ms": (gateway.cpu_seconds() - spent) / len(busy.ms) * 1000,
        "Calls a second at 16 clients": busy.rate,
        "Median latency at 1 client, ms": run(call, 1, 2).median,
        "Listing 200 tools, ms": run(load.listing(SKILLS), 1, 1).median,
    }
    if isinstance(gateway, gateways.Skillyard):
        figures["REST calls a second at 16 clients"] = run(load.invoking(gateway.tools), 16, SECONDS).rate
        figures["REST median latency at 1 client, ms"] = run(load.invoking(gateway.tools), 1, 2).median
        figures["Calls a second over MCP 2026-07-28"] = run(
            load.calling(gateway.tools, load.MODERN), 16, SECONDS
        ).rate
        guarded = load.invoking(gateway.tools, idempotent=True)
        figures["REST calls a second with an idempotency key and a rate limit"] = load.run(
            gateway.url, gateway.limited_key, guarded, 16, SECONDS
        ).rate
    return figures


def main():
    starts = {
        "Embedded": partial(gateways.skillyard, scaled=False),
        "Scaled": partial(gateways.skillyard, scaled=True),
    }
    if sys.argv[1:]:
        starts["ContextForge"] = partial(gateways.contextforge, sys.argv[1])
    running, columns = {}, {name: defaultdict(list) for name in starts}
    with gateways.echo() as upstream, ExitStack() as stack:
        for name, start in starts.items():
            gateway = running[name] = stack.enter_context(start())
            stack.callback(gateway.resume)
            with gateway.turn():
                gateway.add(upstream, SKILLS)
                gateway.settle()
        for _ in range(ROUNDS):
            for name, gateway in running.items():
                with gateway.turn():
                    for row, figure in one_round(gateway).items():
                        columns[name][row].append(figure)
        for _ in range(STARTS):
            for name, gateway in running.items():
                with gateway.turn():
                    columns[name]["Seconds to healthy on a second start"].append(gateway.seconds_to_healthy())
                    time.sleep(SECONDS)
    print("| |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for row in columns["Embedded"]:
        cells = (
            f"{median(c[row]):.1f} ({min(c[row]):.1f} to {max(c[row]):.1f})" if row in c else ""
            for c in columns.values()
        )
        print(f"| {row} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
