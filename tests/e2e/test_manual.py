import re
import subprocess
import sys

from tests.support.server import CHECKOUT, ok


def test_the_tutorial_runs_as_written(fresh_server):
    commands = "\n".join(
        re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    )
    env = fresh_server.env | {"URL": fresh_server.url, "PYTHON": sys.executable}
    done = subprocess.run(["bash", "-ec", commands], cwd=CHECKOUT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(said in done.stdout for said in ("391", '"name":"math__calculate"', '"state":"running"'))
    (call,) = ok(fresh_server.api("admin").get("/calls"))["results"]
    assert call["query"] == "What is 17 times 23?"


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in (*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), CHECKOUT / "examples" / "README.md"):
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            titles = (
                re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
                if heading and target.exists()
                else []
            )
            anchors = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
            if not target.exists() or (heading and heading not in anchors):
                broken.append(f"{page.name}: {path}#{heading}")
    assert not broken
