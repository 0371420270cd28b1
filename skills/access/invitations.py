"""One-time links that let a person choose a password. Nobody ever sets another person's password."""

from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.utils.translation import gettext as _

from skills.access import policy, principals
from skills.access.generation import governed_change
from skills.access.models import Principal, Role
from skills.audit import log as audit
from skills.audit.models import AuditEntry
from skills.core.errors import Conflict, NotFound

_SALT = "first-admin"
_FIRST_ADMIN_SECONDS = 24 * 3600


def needs_first_admin() -> bool:
    return not any(admin.has_usable_password() or admin.sso_subject for admin in principals.admins())


def first_admin_token() -> str:
    return signing.dumps(_passwords_set(), salt=_SALT)


def check_first_admin_token(token: str) -> None:
    try:
        issued_after = signing.loads(token, salt=_SALT, max_age=_FIRST_ADMIN_SECONDS)
    except signing.BadSignature:
        raise _spent() from None
    if issued_after != _passwords_set() or not needs_first_admin():
        raise _spent()


def _passwords_set() -> int:
    """A used link stays spent, even if the admin that it made is deactivated."""
    return AuditEntry.objects.filter(action="principal.set_password").count()


def become_first_admin(token: str, name: str, password: str) -> Principal:
    with governed_change():
        check_first_admin_token(token)
        # `createkey` may already have made this admin, without a password.
        known = (admin for admin in principals.admins() if admin.name.lower() == name.lower())
        admin = next(known, None) or principals.create_principal(
            Principal.system("first start"), name, [Role.ADMIN]
        )
        _set_password(admin, password)
    return admin


def invite(actor: Principal, person: Principal) -> str:
    """A token that works until the person next sets a password or signs in, for three days at most."""
    policy.require(actor, policy.Action.ADMINISTER)
    if not policy.may(person, policy.Action.READ):
        raise Conflict(_("Agents and deactivated people cannot sign in to the console."))
    if person.sso_subject:
        raise Conflict(_("This person uses single sign-on. A password would outlast their account there."))
    audit.record(actor, "principal.invite", person)
    return f"{person.pk}.{default_token_generator.make_token(person)}"


def invited(token: str) -> Principal:
    number, _dot, proof = token.partition(".")
    person = (
        Principal.objects.filter(pk=int(number)).first() if number.isdecimal() and len(number) < 19 else None
    )
    if not (
        person
        and policy.may(person, policy.Action.READ)
        and default_token_generator.check_token(person, proof)
    ):
        raise _spent()
    return person


def accept(token: str, password: str) -> Principal:
    with governed_change():
        person = invited(token)
        _set_password(person, password)
    return person


def change_password(person: Principal, password: str) -> None:
    """One's own. The caller has checked the current password."""
    policy.require(person, policy.Action.READ)
    with governed_change():
        _set_password(person, password)


def _set_password(person: Principal, password: str) -> None:
    person.set_password(password)
    person.save(update_fields=["password"])
    audit.record(person, "principal.set_password", person)


def _spent() -> NotFound:
    return NotFound(_("This link has been used or has expired. Ask an admin for a new one."))
