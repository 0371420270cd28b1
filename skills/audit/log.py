"""Writing the audit log. Call these inside the transaction of the change."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from django.utils import translation

from skills.audit.models import AuditEntry

if TYPE_CHECKING:
    from skills.access.models import Principal


def entry(
    actor: "Principal",
    action: str,
    target: object,
    *,
    before: Mapping[str, Any] | None = None,
    after: Mapping[str, Any] | None = None,
    skill_id: int | None = None,
    comment: str = "",
) -> AuditEntry:
    """An unsaved entry. Values that did not change are left out."""
    before, after = before or {}, after or {}
    same = {key for key in before if key in after and before[key] == after[key]}
    with translation.override("en"):
        label = str(target)
    return AuditEntry(
        actor=actor.name,
        actor_id=actor.pk,
        action=action,
        target=label,
        skill_id=skill_id,
        before={key: value for key, value in before.items() if key not in same},
        after={key: value for key, value in after.items() if key not in same},
        comment=comment,
    )


def record(actor: "Principal", action: str, target: object, **details: Any) -> None:
    entry(actor, action, target, **details).save()


def record_all(entries: Iterable[AuditEntry]) -> None:
    AuditEntry.objects.bulk_create(entries, batch_size=500)
