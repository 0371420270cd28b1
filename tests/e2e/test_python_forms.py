"""Packages as different authors write them."""

from tests.support.packages import zipped
from tests.support.server import ok, unique
from tests.support.upstream import Reply


def call(server, source, arguments=None, manifest="", **files):
    name = unique()
    manifest = (
        f"name: {name}\ndescription: A test.\nparameters: {{context: string, type: string}}\n{manifest}"
    )
    package = zipped({"skill.yaml": manifest, "main.py": source, **{f"{n}.py": t for n, t in files.items()}})
    (version,) = ok(server.api("author").post("/imports", files={"file": ("p.zip", package)}))["imported"]
    server.approve(version["id"])
    server.grant(name)
    return ok(server.invoke(name, arguments))


def test_a_relative_import_and_an_argument_named_context(server):
    source = "from .helpers import shout\ndef run(context, **kwargs):\n    return shout(kwargs['context'])"
    assert call(server, source, {"context": "hi"}, helpers="shout = str.upper")["result"] == "HI"


def test_execute_may_take_the_context_first(server):
    source = "class S:\n def execute(self, context, params):\n  context.log.warn('x')\n  return params"
    assert call(server, source, {"type": "a"})["result"] == {"type": "a"}


def test_an_idempotent_skill_is_not_retried_after_a_write_below_it(server, upstream):
    write = server.live_skill(executor=upstream.executor(Reply([1])))["skill"]
    failure = {"status": "failed", "error_class": "environment", "recoverable": True, "details": {}}
    source = f"def run(context):\n    context.invoke({write!r}, {{}})\n    return {failure!r}"
    answer = call(server, source, manifest="policy: {idempotent: true}")
    assert (answer["status"], answer["recoverable"], len(upstream.requests)) == ("failed", False, 1)
