"""Linking a call to the route that led to it."""

from datetime import timedelta
from uuid import UUID

from skills.calls.models import Call, Route

_RECENT = timedelta(minutes=30)


def leading_to(call: Call, query: str) -> Route | None:
    """The caller's own route that the call names, or else its session's last one, if that fits."""
    if not call.route_id and (not call.session or call.parent_id):
        return None
    own = Route.objects.filter(caller=call.caller_id)
    if call.route_id:
        try:
            return own.filter(pk=UUID(call.route_id)).first()
        except ValueError:
            return None
    last = own.filter(session=call.session, at__gt=call.at - _RECENT).first()
    return last if last and (last.query == query if query else call.skill_id in last.skill_ids) else None
