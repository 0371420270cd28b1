"""Keeping packages in the database, by the digest of their files."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from skills.core import jsontext
from skills.packages.models import Package

Files = Mapping[str, bytes]


def digest(files: Files) -> str:
    """Of paths and bytes alone, so that zipping the same folder again gives the same package."""
    return jsontext.digest({path: hashlib.sha256(data).hexdigest() for path, data in files.items()})


def save(files: Files) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path in sorted(files):
            zipped.writestr(path, files[path])
    Package.objects.bulk_create([Package(digest(files), packed.getvalue())], ignore_conflicts=True)


def exists(package: str) -> bool:
    return Package.objects.filter(pk=package).exists()


def archive(package: str) -> bytes:
    return bytes(Package.objects.get(pk=package).archive)


def of(executor: Mapping[str, Any]) -> Files:
    return load(executor["package"]) if "package" in executor else {}


@lru_cache(maxsize=16)
def load(package: str) -> Files:
    with zipfile.ZipFile(io.BytesIO(archive(package))) as zipped:
        return {path: zipped.read(path) for path in zipped.namelist()}
