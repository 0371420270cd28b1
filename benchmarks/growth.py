"""The embedded mode with the model loaded: idle, with slow upstreams, over a long run, and as its data grows.

Run `python -m benchmarks.growth [CALLS]`. The long run has 100,000 calls by default.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks import gateways, load


def idle(gateway, seconds=20):
    gateway.settle()
    time.sleep(10)
    spent = gateway.cpu_seconds()
    time.sleep(seconds)
    print(f"Idle: {(gateway.cpu_seconds() - spent) / seconds:.1%} of a core, {gateway.megabytes():.0f} MB")


def slow(gateway, upstream):
    executor = {"type": "http", "url": f"{upstream}/slow"}
    gateway.server.live_skill("slow", parameters=gateways.SCHEMA, executor=executor)
    admin, waits = gateway.server.api("admin"), []
    with ThreadPoolExecutor(1) as pool:
        burst = pool.submit(load.run, gateway.url, gateway.key, load.calling(["slow"]), 200, 0)
        while not burst.done():
            waits.append(admin.get("/skills?limit=50").raise_for_status().elapsed.total_seconds())
            time.sleep(0.2)
    done = burst.result()
    print(f"{len(done.ms)} slow calls: {done.seconds:.1f} s. Slowest list of skills: {max(waits):.2f} s")


def cost(gateway):
    """Calls a second, and the processor time of each in ms."""
    run = partial(load.run, gateway.url, gateway.key, load.calling(gateway.tools[:200]), 16)
    run(2)
    spent, done = gateway.cpu_seconds(), run(5)
    return done.rate, (gateway.cpu_seconds() - spent) / len(done.ms) * 1000


def long_run(gateway, calls):
    made = 0
    for quarter in range(1, 5):
        while made < calls * quarter / 4:
            made += len(load.run(gateway.url, gateway.key, load.calling(gateway.tools), 16, 5).ms)
        print(f"After {made:,} calls: {gateway.megabytes():.0f} MB")


def fill_log(server, rows):
    """Copies of the calls so far, under new ids."""
    names = [row[1] for row in server.sql("PRAGMA table_info(skills_call)")]
    changed = {"id": "'00' || lower(hex(randomblob(15)))", "counted": "1"}
    values = ", ".join(changed.get(name, f'"{name}"') for name in names)
    while (missing := rows - server.sql("SELECT COUNT(*) FROM skills_call")[0][0]) > 0:
        server.sql(f"INSERT INTO skills_call SELECT {values} FROM skills_call LIMIT {min(missing, 100_000)}")


def sizes(upstream, rounds=7):
    """Three installs that take turns. Without the model, which would still be embedding the skills."""
    with ExitStack() as stack:
        installs = {}
        for skills, rows in ((200, 0), (5000, 0), (200, 1_000_000)):
            gateway = stack.enter_context(gateways.skillyard(scaled=False, model=False))
            stack.callback(gateway.resume)
            with gateway.turn():
                for _ in range(skills // 200):
                    gateway.add(upstream, 200)
                gateway.settle()
                cost(gateway)
                fill_log(gateway.server, rows)
            installs[f"{skills:,} skills, {rows:,} earlier calls"] = gateway, []
        for _ in range(rounds):
            for gateway, costs in installs.values():
                with gateway.turn():
                    costs.append(cost(gateway))
    for label, (_gateway, costs) in installs.items():
        rate, ms = map(median, zip(*costs, strict=True))
        print(f"{label}: {rate:.0f} calls a second, {ms:.1f} ms each")


def main():
    with gateways.echo() as upstream:
        with gateways.skillyard(scaled=False) as gateway:
            gateway.add(upstream, 200)
            idle(gateway)
            slow(gateway, upstream)
            long_run(gateway, int(sys.argv[1]) if sys.argv[1:] else 100_000)
        sizes(upstream)


if __name__ == "__main__":
    main()
