"""Packages as their authors would upload them."""

import io
import zipfile
from textwrap import dedent

import yaml

from tests.support.server import ok, unique


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def package(code="def run(context):\n    return 1\n", **manifest):
    whole = {"name": unique(), "version": "1.0.0", "description": "Do a thing.", **manifest}
    return {"skill.yaml": yaml.safe_dump(whole), "main.py": dedent(code)}


def upload(server, files, name=None):
    """The draft of one package."""
    file = (name or f"{unique()}.zip", zipped(files))
    report = ok(server.api("author").post("/imports", files={"file": file}))
    assert not report["failed"]
    return report["imported"][0]
