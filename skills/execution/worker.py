"""A worker's way into a call: find it, check access again, and run it."""

from skills.access import policy, principals
from skills.access.generation import snapshot
from skills.calls.models import Status, WorkingCopy
from skills.execution import records
from skills.execution.running import Run
from skills.rollout import serving


def run(call_id: str) -> bool:
    """Execute a queued call. A message may come twice, so this is true only if the call ended here."""
    found = WorkingCopy.objects.filter(call__pk=call_id, stage=WorkingCopy.Stage.QUEUED).select_related(
        "call"
    )[:1]
    if not found:
        return False
    work, cached = found[0], snapshot()
    call = work.call
    version = call.version = serving.version(call.version_id or 0, cached)
    caller = principals.current(call.caller_id, cached)
    running = Run(work, caller)

    # The call may have waited in the queue while its grant was removed or its skill disabled.
    reach, offer = policy.reach(caller, cached), serving.find(version.skill.name, cached)
    obstacle = offer.obstacle(reach) if offer else "unknown"
    if obstacle or not reach.covers(version):
        refusal = records.not_available(call.skill_name, obstacle or "not_granted")
        records.mark(call, Status.REFUSED, refusal)
        running.ending.detail = refusal.detail
        return bool(records.finish(work, running.ending))
    return bool(running.perform())
