"""Skillyard in both modes, and ContextForge if given, one after the other on the same upstream.

Run `python -m benchmarks.speed [PYTHON]`, where PYTHON has mcp-contextforge-gateway 1.1.0 and gunicorn.
"""

import sys
import time
from functools import partial
from statistics import median

from benchmarks import gateways, load

SKILLS, ROUNDS, SECONDS = 200, 3, 3


def measure(gateway, upstream):
    gateway.add(upstream, SKILLS)
    run, call = partial(load.run, gateway.url, gateway.key), load.calling(gateway.tools)

    def typical(act, clients, figure):
        return median(getattr(run(act, clients, SECONDS), figure) for _ in range(ROUNDS))

    run(call, 16, 3 * SECONDS)
    spent, busy = gateway.cpu_seconds(), run(call, 16, SECONDS)
    figures = {
        "Processor time per call, ms": (gateway.cpu_seconds() - spent) / len(busy.ms) * 1000,
        "Calls a second at 16 clients": typical(call, 16, "rate"),
        "Median latency at 1 client, ms": typical(call, 1, "median"),
        "Listing 200 tools, ms": run(load.listing(SKILLS), 1, SECONDS).median,
    }
    if isinstance(gateway, gateways.Skillyard):
        figures["REST calls a second at 16 clients"] = typical(load.invoking(gateway.tools), 16, "rate")
        figures["REST median latency at 1 client, ms"] = run(load.invoking(gateway.tools), 1, SECONDS).median
    figures["Seconds to healthy on a second start"] = median(
        gateway.seconds_to_healthy() for _ in range(ROUNDS)
    )
    time.sleep(SECONDS)
    return figures


def main():
    starts = {
        "Embedded": partial(gateways.skillyard, scaled=False),
        "Scaled": partial(gateways.skillyard, scaled=True),
    }
    if sys.argv[1:]:
        starts["ContextForge"] = partial(gateways.contextforge, sys.argv[1])
    columns = {}
    with gateways.echo() as upstream:
        for name, start in starts.items():
            with start() as gateway:
                columns[name] = measure(gateway, upstream)
    print("| |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for row in columns["Embedded"]:
        print(f"| {row} |", " | ".join(f"{c[row]:.1f}" if row in c else "" for c in columns.values()), "|")


if __name__ == "__main__":
    main()
