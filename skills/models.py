"""Django finds an app's models here. Each lives beside the code that owns it."""

from skills.access.models import ApiKey, Generation, Grant, Principal, Setting, Team
from skills.audit.models import AuditEntry
from skills.calls.models import Call, Payload, WorkingCopy
from skills.registry.models import Skill, Version
from skills.rollout.models import Rollout

__all__ = [
    "ApiKey",
    "AuditEntry",
    "Call",
    "Generation",
    "Grant",
    "Payload",
    "Principal",
    "Rollout",
    "Setting",
    "Skill",
    "Team",
    "Version",
    "WorkingCopy",
]
