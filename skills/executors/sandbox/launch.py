"""Starting the child at each level of sandbox."""

import math
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from skills.executors.sandbox import seccomp
from skills.executors.sandbox._guest import confine, main
from skills.executors.sandbox.view import PYTHON, View

MAX_FILE_BYTES = 64 * 1024 * 1024
# Importing it here also leaves its bytecode, which the child could not write.
_GUEST = Path(main.__file__).parent
_BOOT = "from sys import argv, path; path.insert(0, argv.pop()); import _guest.main as m; m.serve(argv.pop())"


class Level(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    LANDLOCK = "landlock"
    NONE = "none"


@dataclass(frozen=True)
class Terms:
    level: Level
    network: bool = False
    read_paths: Sequence[str] = ()


def start(
    terms: Terms, folder: Path, channel: socket.socket, seconds: float
) -> tuple[subprocess.Popen[bytes], dict[str, Any]]:
    """The child, and the plan by which it confines itself. `folder` holds `skill` and `tmp`."""
    view = View(network=terms.network, read_paths=terms.read_paths)
    package, scratch = folder / "skill", folder / "tmp"
    plan: dict[str, Any] = {
        "folder": str(package),
        "environment": {"TMPDIR": str(scratch)},
        "site_packages": [settings.SKILL_PACKAGES] if settings.SKILL_PACKAGES else [],
        "limits": _limits(seconds),
    }
    wrapper, guest_home = [], str(_GUEST.parent)
    if terms.level is Level.BUBBLEWRAP:
        wrapper, guest_home = _bubblewrap(view, package, terms.network), "/.skillyard"
        plan |= {"folder": "/skill", "environment": {}}
        plan["seccomp"] = seccomp.plan(network=terms.network, landlock=False)
    python = [str(PYTHON), "-I", "-S", "-B", "-u", "-X", "utf8"]
    process = subprocess.Popen(
        [*wrapper, *python, "-c", _BOOT, str(channel.fileno()), guest_home],
        cwd=package,
        # Each further arena would reserve 64 MiB of the memory limit. The child clears the variable.
        env={"MALLOC_ARENA_MAX": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[channel.fileno()],
        start_new_session=True,
    )
    if terms.level is Level.LANDLOCK:
        only_signal = None if confine.landlock_abi() >= confine.SCOPED_ABI else process.pid
        plan["seccomp"] = seccomp.plan(network=terms.network, landlock=True, only_signal=only_signal)
        plan["landlock"] = view.rules(package, scratch)
    return process, plan


def _limits(seconds: float) -> dict[str, int]:
    limits = {
        "RLIMIT_CPU": math.ceil(max(seconds, 0)) + 1,
        "RLIMIT_FSIZE": MAX_FILE_BYTES,
        "RLIMIT_NOFILE": 256,
        "RLIMIT_CORE": 0,
    }
    # macOS refuses to limit the address space.
    return limits if sys.platform == "darwin" else {**limits, "RLIMIT_AS": settings.SKILL_MEMORY_MB << 20}


def _bubblewrap(view: View, package: Path, network: bool) -> list[str]:
    program, size = _bubblewrap_program()
    return [
        *(program, "--unshare-all", *(["--share-net"] if network else []), "--hostname", "sandbox"),
        *("--die-with-parent", "--cap-drop", "ALL"),
        *("--dev", "/dev", *size, "--tmpfs", "/dev/shm", "--remount-ro", "/dev", *size, "--tmpfs", "/tmp"),
        *view.mounts(),
        *("--ro-bind", str(_GUEST), "/.skillyard/_guest", "--ro-bind", str(package), "/skill"),
        *("--remount-ro", "/", "--chdir", "/skill", "--"),
    ]


@cache
def _bubblewrap_program() -> tuple[str, tuple[str, ...]]:
    """Its path, and the option that bounds a folder in memory, which it has from version 0.7 on."""
    program = shutil.which("bwrap") or "bwrap"
    usage = subprocess.run([program, "--help"], capture_output=True, check=False).stdout
    return program, ("--size", str(MAX_FILE_BYTES)) if b"--size" in usage else ()
