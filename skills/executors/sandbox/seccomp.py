"""The system calls that a sandbox refuses, as a BPF program, and its bound on new processes."""

import errno
import fcntl
import platform
import socket
import struct
from contextlib import suppress
from typing import Any

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# Each call's number on those two machines. Zero where it does not exist.
_Calls = dict[str, tuple[int, int]]
# fmt: off
_REFUSED: _Calls = {
    # Ways out of the process group, or into other namespaces and processes.
    "setsid": (112, 157), "setpgid": (109, 154), "unshare": (272, 97), "setns": (308, 268),
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setaffinity": (203, 122),
    "sched_setscheduler": (144, 119), "sched_setparam": (142, 118), "sched_setattr": (314, 274),
    # What is shared by the whole machine, or takes room that no limit counts.
    "keyctl": (250, 219), "add_key": (248, 217), "request_key": (249, 218), "bpf": (321, 280),
    "perf_event_open": (298, 241), "userfaultfd": (323, 282), "syslog": (103, 116),
    "memfd_create": (319, 279), "fallocate": (285, 47), "inotify_add_watch": (254, 27),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190), "semop": (65, 193),
    "semctl": (66, 191), "semtimedop": (220, 192), "msgget": (68, 186), "msgsnd": (69, 189),
    "msgrcv": (70, 188), "msgctl": (71, 187), "mq_open": (240, 180), "mq_unlink": (241, 181),
    # Landlock does not cover a file's owner and attributes.
    "chown": (92, 0), "fchown": (93, 55), "lchown": (94, 0), "fchownat": (260, 54),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
}
# Nor its mode. These do nothing instead of failing, so that shutil.copy works.
_IGNORED: _Calls = {"chmod": (90, 0), "fchmod": (91, 52), "fchmodat": (268, 53)}
_SIGNALS: _Calls = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}
_NUMBERS: _Calls = {
    **_REFUSED, **_IGNORED, **_SIGNALS,
    "socket": (41, 198), "socketpair": (53, 199), "clone": (56, 220), "fork": (57, 0), "vfork": (58, 0),
    "prlimit64": (302, 261), "fcntl": (72, 25), "ioctl": (16, 29), "seccomp": (317, 277),
}
# fmt: on
# Calls from here on, such as io_uring and clone3, pass for unknown, and libraries fall back on older ones.
_FIRST_RECENT = 424

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ASK, _ERROR, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_DENY = _ERROR | errno.EPERM
_CLONE_THREAD, _CLONE_NEWUSER = 0x10000, 0x10000000
_RECEIVE, _SEND = 0xC0502100, 0xC0182101


def is_supported() -> bool:
    return platform.system() == "Linux" and platform.machine() in _MACHINES


def _step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def _by_argument(index: int, verdicts: dict[int, int], otherwise: int, mask: int = 0xFFFFFFFF) -> bytes:
    cases = (_step(_IF_EQUAL, value, 0, 1) + _step(_RETURN, verdict) for value, verdict in verdicts.items())
    return _step(_LOAD, 16 + 8 * index) + _step(_AND, mask) + b"".join(cases) + _step(_RETURN, otherwise)


def plan(*, network: bool, landlock: bool, only_signal: int | None = None) -> dict[str, Any]:
    """`only_signal` is the one process that may be signalled, where nothing else keeps signals inside."""
    families = (socket.AF_INET, socket.AF_INET6) if network else ()
    rules = {
        **dict.fromkeys(_REFUSED, _step(_RETURN, _DENY)),
        **dict.fromkeys(_IGNORED if landlock else (), _step(_RETURN, _ERROR)),
        **dict.fromkeys(("fork", "vfork"), _step(_RETURN, _ASK)),
        "clone": _by_argument(0, {_CLONE_THREAD: _ALLOW, 0: _ASK}, _DENY, _CLONE_THREAD | _CLONE_NEWUSER),
        "socket": _by_argument(0, dict.fromkeys(families, _ALLOW), _DENY),
        # asyncio needs a pair. One for datagrams could be pointed at any local socket.
        "socketpair": _by_argument(1, {socket.SOCK_STREAM: _ALLOW}, _DENY, 0xF),
        "prlimit64": _by_argument(0, {0: _ALLOW}, _DENY),
    }
    if only_signal:
        rules |= dict.fromkeys(_SIGNALS, _by_argument(0, {only_signal: _ALLOW}, _DENY))
        # Naming the owner of a descriptor has the kernel signal it.
        rules["fcntl"] = _by_argument(1, dict.fromkeys((8, 15), _DENY), _ALLOW)
        rules["ioctl"] = _by_argument(1, dict.fromkeys((0x8901, 0x8902), _DENY), _ALLOW)

    column, machine = _MACHINES[platform.machine()]
    program = _step(_LOAD, 4) + _step(_IF_EQUAL, machine, 1) + _step(_RETURN, _KILL) + _step(_LOAD, 0)
    program += _step(_IF_AT_LEAST, _FIRST_RECENT, 0, 1) + _step(_RETURN, _ERROR | errno.ENOSYS)
    for name, rule in rules.items():
        if number := _NUMBERS[name][column]:
            program += _step(_IF_EQUAL, number, 0, len(rule) // 8) + rule
    return {"number": _NUMBERS["seccomp"][column], "program": (program + _step(_RETURN, _ALLOW)).hex()}


def answer_fork(listener: int, *, allow: bool) -> None:
    """Counting forks here bounds them also for root, whom RLIMIT_NPROC does not."""
    request = bytearray(80)
    # The process that asked may be gone by now.
    with suppress(OSError):
        fcntl.ioctl(listener, _RECEIVE, request)
        verdict = struct.pack("qiI", 0, 0, 1) if allow else struct.pack("qiI", 0, -errno.EAGAIN, 0)
        fcntl.ioctl(listener, _SEND, request[:8] + verdict)
