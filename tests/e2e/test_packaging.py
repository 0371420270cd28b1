"""The package as users install it, in a fresh environment outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.fixtures import missing
from tests.support.main_job import do_the_main_job, fetch_sign_in_page
from tests.support.server import CHECKOUT, Server

pytestmark = pytest.mark.once


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    # By way of the source archive, so that a file missing from either is noticed.
    run(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", "dist", CHECKOUT, cwd=folder)
    return next(folder.glob("dist/*.whl"))


def git_url(folder):
    """Of a repository that holds the working tree, committed or not."""
    if not shutil.which("git") or not (CHECKOUT / ".git").exists():
        missing("Needs git, and a clone to test.")
    repository = folder / "repository"
    run("git", "init", repository, cwd=folder)
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in map(Path, names.split("\0")):
        if (CHECKOUT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, repository / name)
    run("git", "add", ".", cwd=repository)
    settings = ["-c", "user.name=tests", "-c", "user.email=tests@localhost", "-c", "commit.gpgsign=false"]
    run("git", *settings, "commit", "-m", "Package under test", cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_package_does_the_main_job(source, tmp_path, upstream):
    # uv, because pip takes most of a minute for each environment.
    run(find_uv_bin(), "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(find_uv_bin(), "pip", "install", "--python", "venv/bin/python", source(tmp_path), cwd=tmp_path)

    with Server([tmp_path / "venv" / "bin" / "skillyard"], scaled=False) as server:
        do_the_main_job(server, upstream)

        assert any(".css" in asset for asset in fetch_sign_in_page(server))
        assert server.api(None).get(server.welcome_url).status_code == 200
        assert "Traceback" not in server.log
