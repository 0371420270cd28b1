"""Waiting for real processes, and finding the ones that a test started."""

import socket
import subprocess
import time


def eventually(check, seconds=60, what=""):
    """The first true value of `check`. The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < end, f"Gave up waiting for {what or check}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _ps():
    command = ["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="]
    rows = (line.split(None, 3) for line in subprocess.check_output(command, text=True).splitlines())
    return [(int(row[0]), int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")]


def children_of(parent):
    """{pid: command line}"""
    return {pid: command for pid, ppid, command in _ps() if ppid == parent}


def still_running(pids):
    return set(pids) & {pid for pid, _ppid, _command in _ps()}
