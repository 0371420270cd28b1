"""People whom a single sign-on provider vouches for. Their groups decide their roles at each sign-in."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.utils.translation import gettext as _

from skills.access import principals
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.core import jsontext
from skills.core.errors import Forbidden

_PROVIDER = Principal.system("single sign-on")


class Identity(NamedTuple):
    issuer: str
    subject: str
    name: str
    groups: list[str]


def admit(
    identity: Identity, roles_of: Mapping[str, list[str]], teams_of: Mapping[str, list[str]]
) -> Principal:
    """The two mappings are by group. Without any team mapping, an admin sets teams."""
    if not (roles := _mapped(identity.groups, roles_of)):
        raise Forbidden(_("None of your groups has a role in Skillyard. Ask an admin."))
    # Never by name or mail address, which people can often change at the provider.
    subject = jsontext.digest([identity.issuer, identity.subject])
    with governed_change():
        if (person := Principal.objects.filter(sso_subject=subject).first()) is None:
            person = principals.create_principal(_PROVIDER, _free_name(identity.name, subject), roles)
            Principal.objects.filter(pk=person.pk).update(sso_subject=subject)
        elif not person.is_active:
            raise Forbidden(_("Your account is deactivated. Ask an admin."))
        team = person.team
        if teams_of:
            names = _mapped(identity.groups, teams_of)
            team = (
                (principals.find_team(names[0]) or principals.create_team(_PROVIDER, names[0]))
                if names
                else None
            )
        return principals.update_principal(_PROVIDER, person, roles=roles, team=team)


def _mapped(groups: Iterable[str], mapping: Mapping[str, list[str]]) -> list[str]:
    held = set(groups)
    return [value for group, values in mapping.items() if group in held for value in values]


def _free_name(wanted: str, subject: str) -> str:
    usable = "".join(c for c in Principal.normalize_username(wanted) if c.isprintable() and c != "/")
    name = usable.lstrip("( ")[:100].strip()
    return name if name and not principals.find(name) else f"{name}-{subject[:8]}".lstrip("-")
