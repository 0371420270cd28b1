import time

import pytest

from skills.core.redaction import Redactor
from skills.executors import python
from skills.executors.base import Job
from skills.executors.sandbox import levels
from skills.importers import imports
from tests.support.fixtures import missing
from tests.support.packages import package, zipped


@pytest.fixture(params=["bubblewrap", "landlock"])
def level(request, settings):
    settings.SANDBOX = request.param
    if levels.active() != request.param:
        missing(f"Needs {request.param}.")
    return request.param


@pytest.fixture
def run(people):
    """Import code, and run it in a real child. `run.job` is the last call's."""

    def run_code(code, arguments=None, *, seconds=60, files=None, **manifest):
        data = zipped({**package(code, **manifest), **(files or {})})
        report = imports.import_file(people.author, "skill.zip", data)
        assert not report.failed
        deadline = time.monotonic() + seconds
        run_code.job = Job(
            "c1", report.imported[0], arguments or {}, deadline, people.agent, "s1", None, Redactor()
        )
        return python.run(run_code.job)

    return run_code
