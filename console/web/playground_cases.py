"""The link that saves a request, and the call that it led to, as a regression case."""

from urllib.parse import urlencode

from django.urls import reverse

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Payload
from skills.core import jsontext
from skills.core.redaction import Redactor
from skills.registry.models import Skill

# Proxies refuse an address of more than about 8,000 characters.
_MAX_QUERY = 7000


def link(actor: Principal, skill: Skill | None, request: str, call_id: str | None = None) -> str:
    """Empty for someone who may not add cases to the skill."""
    if skill is None or not policy.may_edit(actor, skill):
        return ""
    prefill = {"request": Redactor().text(request)}
    # From the log, where they are repaired and hold no secrets.
    if call_id and (payload := Payload.objects.filter(call__pk=call_id).select_related("call").first()):
        prefill["request"] = payload.call.query or prefill["request"]
        if isinstance(payload.arguments, dict):
            prefill["arguments"] = jsontext.dumps(payload.arguments)
    while len(urlencode(prefill)) > _MAX_QUERY:
        prefill.popitem()
    return f"{reverse('case-add', args=[skill.alias])}?{urlencode(prefill)}"
