"""Skills that are an HTTP request."""

from typing import Any

from skills.executors.base import Job
from skills.executors.http import auth, replies, requests


def run(job: Job) -> Any:
    request = requests.build(job)
    credential = auth.authorise(request, job)
    reply = replies.exchange(request, job)
    if reply.status >= 300:
        failure = replies.refusal(reply, job)
        if reply.status in (401, 403) and credential.withheld:
            failure.code = "SECRET_UNAVAILABLE"
            failure.message = f"{credential.withheld} {failure.message}"
        elif reply.status == 401 and credential.forget():
            failure.recoverable = True
        raise failure
    return replies.result(reply, job.version.executor)
