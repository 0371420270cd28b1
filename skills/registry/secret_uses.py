"""Which versions ask for which secrets, and whether they would get them."""

from typing import Any

import httpx2

from skills.registry.kinds.http import credentials
from skills.registry.kinds.mcp import COMMAND_URL
from skills.registry.models import Skill, Version
from skills.vault import secrets
from skills.vault.models import Secret


def names_in(executor: dict[str, Any]) -> list[str]:
    holders = [*credentials(executor), *executor.get("env", {}).values()]
    named = [holder["secret"] for holder in holders if isinstance(holder, dict)]
    return list(dict.fromkeys([*named, *executor.get("secrets", [])]))


def obstacles(version: Version) -> list[str]:
    """Why a call would not get a secret that the version asks for."""
    found, executor = [], version.executor
    for name in names_in(executor):
        try:
            if executor["type"] == "python":
                secrets.for_version(name, version.pk)
            elif "command" in executor:
                secrets.for_url(name, httpx2.URL(COMMAND_URL))
            for auth in (auth for auth in credentials(executor) if auth["secret"] == name):
                for url in filter(None, (executor["url"], auth.get("token_url"))):
                    secrets.for_url(name, httpx2.URL(url))
        except secrets.Withheld as withheld:
            found.append(str(withheld))
    return found


def python_versions(secret: Secret) -> list[int]:
    """The approved ones that ask for the secret, and those that it is bound to already."""
    approved = Version.objects.filter(state=Version.State.APPROVED).values_list("pk", "executor")
    asking = [pk for pk, executor in approved if secret.name in executor.get("secrets", [])]
    return [*asking, *secret.versions.values_list("pk", flat=True)]


def live_versions(secret: Secret) -> list[tuple[Version, list[str]]]:
    in_service = (
        Skill.objects.filter(archived_at=None).exclude(live=None).values_list("live", "live__executor")
    )
    asking = [pk for pk, executor in in_service if secret.name in names_in(executor)]
    return [
        (version, obstacles(version))
        for version in Version.objects.filter(pk__in=asking).select_related("skill")
    ]
