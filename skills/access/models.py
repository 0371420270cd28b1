from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from skills.core.fields import JSONText


class Role(models.TextChoices):
    ADMIN = "admin", _("Admin")
    AUTHOR = "author", _("Author")
    REVIEWER = "reviewer", _("Reviewer")
    OPERATOR = "operator", _("Operator")
    VIEWER = "viewer", _("Viewer")
    AGENT = "agent", _("Agent")


class Effect(models.TextChoices):
    READ = "read", _("Read")
    WRITE = "write", _("Write")
    DESTRUCTIVE = "destructive", _("Destructive")


class Team(models.Model):
    name = models.CharField(max_length=128, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class PrincipalManager(BaseUserManager["Principal"]):
    def get_by_natural_key(self, username: str | None) -> "Principal":
        return self.get(name__iexact=username)


class Principal(AbstractBaseUser):
    """A person or an agent. Both hold roles, keys and grants in the same way."""

    USERNAME_FIELD = "name"

    name = models.CharField(_("Name"), max_length=128, unique=True)
    roles = JSONText(default=list)
    team = models.ForeignKey(Team, null=True, on_delete=models.PROTECT, related_name="members")
    is_active = models.BooleanField(default=True)
    # Counts up when the person is deactivated, so that reactivating revives no sign-in.
    sign_in_epoch = models.PositiveIntegerField(default=0)
    # A digest of the provider and its name for the person, for one who uses single sign-on.
    sso_subject = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001
    # From then on, its MCP tool list has the tool for reading on.
    has_had_cut_result = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[PrincipalManager] = PrincipalManager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="principal_name_ignoring_case")]

    @classmethod
    def system(cls, name: str) -> "Principal":
        """The unsaved actor behind commands and jobs, whose authority is access to the host."""
        return cls(name=f"({name})", roles=[Role.ADMIN])

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        return salted_hmac(
            "session", f"{self.sign_in_epoch} {self.password}", secret, algorithm="sha256"
        ).hexdigest()

    @property
    def is_agent(self) -> bool:
        return self.roles == [Role.AGENT]

    @property
    def role_labels(self) -> list[str]:
        return [str(Role(role).label) for role in self.roles]


class ApiKey(models.Model):
    principal = models.ForeignKey(Principal, on_delete=models.CASCADE, related_name="keys")
    label = models.CharField(max_length=128, blank=True)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    # Calls per minute, and the Unix time by which the calls so far are paid off: see skills.execution.limits.
    rate_limit = models.PositiveIntegerField(null=True)
    paid_until = models.FloatField(default=0)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.principal.name} {self.prefix}…"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"


class Grant(models.Model):
    """Lets one principal, team or role call one skill, one domain or all skills."""

    principal = models.ForeignKey(Principal, null=True, on_delete=models.CASCADE, related_name="grants")
    team = models.ForeignKey(Team, null=True, on_delete=models.CASCADE, related_name="grants")
    role = models.CharField(max_length=16, choices=Role, blank=True)
    skill = models.ForeignKey("skills.Skill", null=True, on_delete=models.CASCADE, related_name="grants")
    domain = models.CharField(max_length=128, blank=True)
    all = models.BooleanField(default=False)
    max_effect = models.CharField(max_length=16, choices=Effect, default=Effect.WRITE)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.principal or self.team or self.role} → {self.skill or self.domain or '*'}"


class Setting(models.Model):
    name = models.CharField(max_length=64, primary_key=True)
    value = JSONText()


class Generation(models.Model):
    """A single row whose token changes with every governed change."""

    token = models.BigIntegerField()
