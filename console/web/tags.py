"""How values look in templates. Everything here escapes what it is given."""

from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import TIME_STRINGS, timesince
from django.utils.translation import get_language, ngettext_lazy
from django.utils.translation import gettext as _
from lucide.templatetags.lucide import lucide

from console.web import assets, figures, words
from skills.core import jsontext
from skills.registry import secret_uses
from skills.registry.models import spoken
from skills.routing import status

# Django's Chinese for these two reads as a date: "1 月前" is "before January".
_SPANS: dict[str, Any] = TIME_STRINGS | {
    "month": ngettext_lazy("%(num)d month", "%(num)d months", "num"),
    "day": ngettext_lazy("%(num)d day", "%(num)d days", "num"),
}

register = template.Library()
register.simple_tag(figures.calls_url)
register.simple_tag(figures.calls_of)
register.simple_tag(assets.plotly_map_style_id)
register.filter("id", lambda pk, stem: f"{stem}-{pk}")
# A user's object may have a key named `items`, which a template would take for the method.
register.filter("pairs", lambda mapping: list((mapping or {}).items()))
register.filter("number", intcomma)
register.filter("pretty", jsontext.pretty)
register.filter("secret_obstacles", secret_uses.obstacles)
register.filter("v", spoken)
register.filter("field_name", words.field_name)
register.filter("action_name", words.action_name)


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return mark_safe(lucide(name, size=16, **{"class": "icon", "aria_hidden": "true"}))


@register.simple_tag
def router_notice() -> str:
    return status.current().notice


@register.filter
def badge(state: str) -> SafeString:
    label, tone, symbol = words.STATES[state]
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(symbol), label)


@register.filter
def call_badge(status: str) -> SafeString:
    """A pending call waits for no approval, which the Chinese for a pending version would say."""
    return badge("pending_call" if status == "pending" else status)


@register.inclusion_tag("parts/field.html")
def field(bound: Any) -> dict[str, Any]:
    return {"field": bound}


@register.simple_tag
def filter_input(bound: Any) -> SafeString:
    hint = {} if bound.widget_type == "select" else {"placeholder": bound.label}
    return bound.as_widget(attrs={"aria-label": bound.label, **hint})


@register.simple_tag(takes_context=True)
def current(context: Any, *sections: str) -> str:
    section = "/" + context["request"].path.split("/")[1]
    return mark_safe('aria-current="page"') if section in sections else ""


@register.simple_tag(takes_context=True)
def without(context: Any, name: str) -> str:
    """The address of this page without one of its filters."""
    kept = {key: value for key, value in context["request"].GET.items() if key not in (name, "page")}
    return f"?{urlencode(kept)}"


@register.simple_tag(takes_context=True)
def sort_header(context: Any, key: str, label: str) -> str:
    sort = context["request"].GET.get("sort", "")
    order = {key: "chevron-down", f"-{key}": "chevron-up"}.get(sort)
    with context.push(label=label, order=order, next=f"-{key}" if sort == key else key):
        return context.template.engine.get_template("parts/sort_header.html").render(context)


@register.simple_block_tag(takes_context=True)
def dialog(
    context: Any, content: str, name: str, action: str, title: str, button: str, tone: str = "primary"
) -> str:
    """A form that asks before it acts. A button with `data-opens` shows it."""
    values = {
        "name": name,
        "action": action,
        "title": title,
        "button": button,
        "tone": tone,
        "content": content,
    }
    with context.push(values):
        return context.template.engine.get_template("parts/dialog.html").render(context)


@register.simple_tag
def zone(at: datetime | None = None) -> str:
    """An offset, because abbreviations such as CST name several zones."""
    offset = f"{timezone.localtime(at):%z}"
    return (
        "UTC" if offset == "+0000" else f"UTC{offset[0]}{int(offset[1:3])}:{offset[3:]}".removesuffix(":00")
    )


def _clock(at: datetime) -> str:
    local = timezone.localtime(at)
    # English readers disagree on the order of day and month, so they get the ISO date.
    day = formats.date_format(local, "Y-m-d" if get_language() == "en" else "DATE_FORMAT")
    return f"{day} {local:%H:%M:%S} {zone(at)}"


@register.filter
def when(at: datetime | None) -> str:
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), _clock(at)) if at else "–"


@register.filter
def ago(at: datetime | None) -> str:
    if not at:
        return format_html('<span class="faint">{}</span>', _("never"))
    recent = (timezone.now() - at).total_seconds() < 60
    span = timesince(at, time_strings=_SPANS, depth=1)
    text = _("just now") if recent else _("%(time)s ago") % {"time": span}
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), _clock(at), text)


@register.filter
def percent(share: float | None) -> str:
    if share is None:
        return "–"
    # One failure in ten thousand must not round to a perfect score.
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


@register.filter
def duration(ms: float | None) -> str:
    if ms is None:
        return "–"
    if ms >= 1000:
        return _("%(seconds)s s") % {"seconds": formats.number_format(round(ms / 1000, 1))}
    return _("%(ms)s ms") % {"ms": formats.number_format(round(ms) if ms >= 10 else round(ms, 1))}


@register.filter
def brief(value: Any) -> str:
    return jsontext.storable(value if isinstance(value, str) else jsontext.dumps(value), 120)


@register.filter
def shown(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.pretty(value)
