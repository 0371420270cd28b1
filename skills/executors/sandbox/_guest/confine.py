"""The limits that the child puts on itself before it sees the skill's code. None can be lifted again."""

import ctypes
import errno
import os
import resource
import stat
import struct
import sys
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_SET_PARENT_DEATH_SIGNAL, _SET_NO_NEW_PRIVILEGES = 1, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_ALL_RIGHTS = (1 << 15) - 1
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
# Removing, making and moving folders and plain files. Not links, sockets or devices.
_ARRANGE = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 13
_RIGHTS = {
    "list": _READ_DIR,
    "read": _EXECUTE | _READ_FILE | _READ_DIR,
    "write": _READ_FILE | _READ_DIR | _WRITE_FILE | _TRUNCATE | _ARRANGE,
}
# From this version on, Landlock keeps signals inside the sandbox.
SCOPED_ABI = 6


def _call(function: Any, *arguments: Any) -> int:
    result: int = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_abi() -> int:
    try:
        return _call(_libc.syscall, _CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def apply(plan: dict[str, Any]) -> int | None:
    """Returns the descriptor on which the kernel asks whether a new process may start."""
    if sys.platform == "linux":
        _call(_libc.prctl, _SET_PARENT_DEATH_SIGNAL, 9, 0, 0, 0)
        _call(_libc.prctl, _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        # Without its capabilities, root cannot raise a limit either.
        _call(_libc.capset, struct.pack("Ii", 0x20080522, 0), bytes(24))
    if "landlock" in plan:
        _landlock(plan["landlock"])
    for name, most in plan["limits"].items():
        hard = resource.getrlimit(getattr(resource, name))[1]
        most = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(getattr(resource, name), (most, most))
    return _seccomp(**plan["seccomp"]) if "seccomp" in plan else None


def _landlock(paths: dict[str, list[str]]) -> None:
    handled = struct.pack("QQQ", _ALL_RIGHTS, 0, 0b11 if landlock_abi() >= SCOPED_ABI else 0)
    ruleset = _call(_libc.syscall, _CREATE_RULESET, handled, len(handled), 0)
    for access, rights in _RIGHTS.items():
        for path in paths[access]:
            try:
                opened = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            except OSError:
                continue
            if allowed := rights if stat.S_ISDIR(os.fstat(opened).st_mode) else rights & _FILE_RIGHTS:
                _call(_libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, opened), 0)
            os.close(opened)
    _call(_libc.syscall, _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _seccomp(number: int, program: str) -> int | None:
    code = bytes.fromhex(program)
    buffer = ctypes.create_string_buffer(code)
    described = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    try:
        return _call(_libc.syscall, number, 1, 8, described)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    # A container already has the one listener that the kernel allows. Without one, no process can start.
    _call(_libc.syscall, number, 1, 0, described)
    return None
