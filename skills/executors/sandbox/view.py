"""Which of the host's files a sandbox shows, as bubblewrap's mounts and as Landlock's rules."""

import os
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.conf import settings

# Not the virtual environment's link, which would lead to the product's own packages.
PYTHON = Path(vars(sys)["_base_executable"]).resolve()
_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64"),
    *("/usr/share/zoneinfo", "/etc/ld.so.cache", "/etc/alternatives", "/etc/mime.types"),
)
_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services"),
    *(
        "/etc/ssl/certs",
        "/etc/ssl/cert.pem",
        "/usr/share/ca-certificates",
        "/usr/local/share/ca-certificates",
    ),
    *("/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust/extracted"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


def _hidden() -> list[Path]:
    """What no declaration opens."""
    own = (settings.DATA_DIR, *site.getsitepackages(), site.getusersitepackages(), "/proc", "/sys", "/dev")
    return [path for name in own if (path := Path(str(name)).resolve()).exists()]


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)


class View:
    def __init__(self, *, network: bool, read_paths: Sequence[str]) -> None:
        self._hidden, self._system = _basics(network, settings.DATA_DIR, settings.SKILL_PACKAGES)
        # Looked up for each call, since these come and go.
        self._declared = _located(read_paths, self._hidden)

    def mounts(self) -> Iterator[str]:
        mounted: list[Path] = []
        for name, real in sorted((self._system | self._declared).items()):
            if _within(name, mounted):
                continue
            mounted.append(name)
            yield from ("--ro-bind-try", str(real), str(name))
            for hidden in self._hidden:
                if _within(hidden, [real]) and not _within(hidden.parent, self._hidden):
                    cover = str(name / hidden.relative_to(real))
                    yield from ("--tmpfs", cover, "--remount-ro", cover)

    def rules(self, package: Path, scratch: Path) -> dict[str, list[str]]:
        system, declared = set(self._system.values()), set(self._declared.values())
        readable = [part for path in system | declared for part in self._around_hidden(path)]
        return {
            # Importing lists the library's folder, also where the product's packages lie below it.
            "list": [str(path) for path in system if not _within(settings.DATA_DIR.resolve(), [path])],
            "read": [str(package), *map(str, readable)],
            "write": [str(scratch), *_DEVICES],
        }

    def _around_hidden(self, path: Path) -> Iterator[Path]:
        """A Landlock rule covers a whole tree, so a folder above a hidden one is opened entry by entry."""
        if not any(_within(hidden, [path]) for hidden in self._hidden):
            yield path
        elif path not in self._hidden:
            with suppress(OSError):
                for child in path.iterdir():
                    if not child.is_symlink():
                        yield from self._around_hidden(child)


@cache
def _basics(network: bool, data_dir: Path, packages: str) -> tuple[list[Path], dict[Path, Path]]:
    hidden = _hidden()
    python = (str(PYTHON), *(f"{sys.base_prefix}/{folder}" for folder in ("lib", "lib64")))
    names = (*_SYSTEM, *(_NETWORK if network else ()), *python, *filter(None, [packages]))
    return hidden, _located(names, hidden)


def _located(names: Sequence[str], hidden: list[Path]) -> dict[Path, Path]:
    """Where each name really leads. The target of a link is shown under its own name too."""
    found: dict[Path, Path] = {}
    for name in names:
        real = Path(os.path.realpath(name))
        if os.access(real, os.F_OK) and real.parent != real and not _within(real, hidden):
            found |= {Path(name): real, real: real}
    return found
