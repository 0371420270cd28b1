from django.utils.translation import gettext as _

from skills.core.errors import Invalid

MAX_NAME = 128


def check_name(name: str, field: str = "name") -> None:
    """The rule for every name that stands in a URL: a skill's, a principal's or a team's."""
    if not 0 < len(name) <= MAX_NAME:
        raise Invalid.at(field, _("Use 1 to %(limit)d characters.") % {"limit": MAX_NAME})
    if not name.isprintable() or "/" in name:
        raise Invalid.at(field, _("Use printable characters only, and no slash."))
    if name != name.strip():
        raise Invalid.at(field, _("Remove the space at the start or the end."))
