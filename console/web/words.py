"""The console's name for each state, field and audited action."""

from typing import Any

from django.utils.translation import gettext_lazy as _

# Label, tone and icon. The icon and the label say what the colour says.
STATES: dict[str, tuple[Any, str, str]] = {
    "live": (_("Live"), "good", "circle-check"),
    "not_live": (_("Not live"), "plain", "circle-dashed"),
    "disabled": (_("Disabled"), "bad", "circle-off"),
    "archived": (_("Archived"), "plain", "archive"),
    "draft": (_("Draft"), "plain", "pencil"),
    "pending": (_("Pending"), "warn", "clock"),
    "approved": (_("Approved"), "good", "check"),
    "rejected": (_("Rejected"), "bad", "x"),
    "running": (_("Running"), "info", "split"),
    "paused": (_("Paused"), "warn", "pause"),
    "promoted": (_("Promoted"), "good", "check"),
    "rolled_back": (_("Rolled back"), "bad", "undo-2"),
    "success": (_("Success"), "good", "check"),
    "no_data": (_("No data"), "plain", "circle-dashed"),
    "partial": (_("Partial"), "warn", "circle-ellipsis"),
    "failed": (_("Failed"), "bad", "x"),
    "invalid_params": (_("Invalid arguments"), "warn", "triangle-alert"),
    "refused": (_("Refused"), "plain", "ban"),
    "confirmed": (_("Confirmed"), "good", "check"),
    "unconfirmed": (_("Unconfirmed"), "plain", "circle-dashed"),
    "active": (_("Active"), "good", "check"),
    "deactivated": (_("Deactivated"), "plain", "circle-off"),
    "expired": (_("Expired"), "plain", "clock"),
    "revoked": (_("Revoked"), "plain", "ban"),
    "low_success": (_("Low success"), "bad", "trending-down"),
    "unused": (_("Unused"), "warn", "moon"),
    "read": (_("Read"), "plain", "eye"),
    "write": (_("Write"), "plain", "pencil"),
    "destructive": (_("Destructive"), "bad", "triangle-alert"),
}
FIELDS: dict[str, Any] = {
    "description": _("Description"),
    "when_to_use": _("When to use"),
    "when_not_to_use": _("When not to use"),
    "preconditions": _("Preconditions"),
    "on_failure": _("On failure"),
    "domain": _("Domain"),
    "effect": _("Effect"),
    "parameters": _("Parameters"),
    "result_schema": _("Result schema"),
    "examples": _("Example requests"),
    "executor": _("Executor"),
    "policy": _("Policy"),
}
ACTIONS: dict[str, Any] = {
    "skill.register": _("Registered"),
    "skill.change": _("Changed skill"),
    "skill.enable": _("Enabled"),
    "skill.disable": _("Disabled"),
    "skill.archive": _("Archived"),
    "skill.restore": _("Restored"),
    "skill.publish": _("Published"),
    "version.create": _("Created draft"),
    "version.edit": _("Edited draft"),
    "version.discard": _("Discarded draft"),
    "version.submit": _("Submitted"),
    "version.approve": _("Approved"),
    "version.reject": _("Rejected"),
    "version.pin": _("Pinned steps"),
    "rollout.start": _("Started rollout"),
    "rollout.change": _("Changed rollout"),
    "rollout.promote": _("Promoted"),
    "rollout.roll_back": _("Rolled back"),
    "example.add": _("Taught the router"),
    "example.confirm": _("Confirmed example"),
    "example.remove": _("Removed example"),
    "case.add": _("Added case"),
    "case.remove": _("Removed case"),
    "case.run": _("Ran cases"),
    "grant.create": _("Granted"),
    "grant.remove": _("Removed grant"),
    "key.create": _("Created key"),
    "key.revoke": _("Revoked key"),
    "key.limit": _("Changed rate limit"),
    "secret.create": _("Added secret"),
    "secret.rotate": _("Rotated secret"),
    "secret.bind": _("Bound secret"),
    "secret.delete": _("Deleted secret"),
    "secret.reseal": _("Resealed secrets"),
    "team.create": _("Created team"),
    "team.delete": _("Deleted team"),
    "principal.create": _("Added principal"),
    "principal.change": _("Changed principal"),
    "principal.invite": _("Invited"),
    "principal.set_password": _("Set password"),
    "settings.change": _("Changed settings"),
}


def field_name(name: str) -> str:
    return str(FIELDS.get(name, name))


def action_name(action: str) -> str:
    return str(ACTIONS.get(action, action))
