"""MCP servers: adding one with a choice of its tools, and following its syncs."""

import shlex
from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web.forms import Form, JSONObject
from console.web.pages import Request, done, page, paginate
from skills.access import policy
from skills.access.policy import Action
from skills.core.errors import Invalid
from skills.importers.imports import Report
from skills.importers.servers import upkeep
from skills.importers.servers.models import Server
from skills.registry.models import Skill, Version
from skills.vault.models import Secret

_MORE = ("auth", "headers", "env", "cwd", "per_session")


class ServerForm(Form):
    url = forms.CharField(
        label=gettext_lazy("URL"),
        required=False,
        help_text=gettext_lazy("Of a Streamable HTTP server, such as https://tools.example.com/mcp."),
    )
    secret = forms.ModelChoiceField(
        Secret.objects.all(),
        label=gettext_lazy("Bearer token"),
        required=False,
        empty_label=gettext_lazy("None"),
        help_text=gettext_lazy("A secret that is bound to the URL's host."),
    )
    command = forms.CharField(
        label=gettext_lazy("Or a command"),
        required=False,
        help_text=gettext_lazy("Such as uvx mcp-server-time. It runs on Skillyard's hosts, with no sandbox."),
    )
    prefix = forms.CharField(  # type: ignore[assignment]
        label=gettext_lazy("Prefix"),
        required=False,
        help_text=gettext_lazy("Put before each name, with a dot."),
    )
    more = JSONObject(
        gettext_lazy("More settings"),
        2,
        help_text=gettext_lazy("JSON: auth, headers, env, cwd, per_session."),
    )

    def __init__(self, *args: Any, is_admin: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not is_admin:
            del self.fields["secret"], self.fields["command"]

    def settings(self) -> dict[str, Any]:
        data = self.cleaned_data
        more = data["more"] or {}
        if unknown := sorted(more.keys() - set(_MORE)):
            raise Invalid.at("more", _("There is no setting named %(name)s.") % {"name": unknown[0]})
        try:
            command, *args = shlex.split(data.get("command", "")) or [""]
        except ValueError:
            raise Invalid.at("command", _("A quotation mark is not closed.")) from None
        auth = {"type": "bearer", "secret": data["secret"].name} if data.get("secret") else None
        return {"url": data["url"], "auth": auth, "command": command, "args": args, **more}

    def field_for(self, place: str) -> str | None:
        return "more" if place.partition(".")[0] in _MORE else super().field_for(place)


@page(Action.READ)
def server_list(request: Request) -> HttpResponse:
    servers = Server.objects.select_related("team").annotate(vanished_count=Count("vanished"))
    shown = paginate(request, servers.order_by("address", "prefix"))
    skills = Skill.objects.filter(source__in=[server.source for server in shown])
    counts = dict(skills.order_by().values_list("source").annotate(Count("pk")))
    rows = [(server, counts.get(server.source, 0)) for server in shown]
    return render(request, "servers/list.html", {"page": shown, "rows": rows})


@page(Action.WRITE, post=Action.WRITE)
def add(request: Request) -> HttpResponse:
    form = ServerForm.of(request, is_admin=policy.may(request.user, Action.ADMINISTER))
    offered = None
    if form.is_valid():
        with form.showing_refusals():
            if "preview" in request.POST:
                offered = upkeep.preview(request.user, form.settings())
            else:
                server, report = upkeep.add(
                    request.user, form.settings(), prefix=form.cleaned_data["prefix"], only=_chosen(request)
                )
                return done(request, _summary(report), reverse("server", args=[server.pk]))
    context = {"form": form, "offered": offered, "chosen": request.POST.getlist("ids")}
    return render(request, "servers/add.html", context, status=form.status)


def _chosen(request: Request) -> list[str] | None:
    """None for all tools, which takes in later ones too."""
    chosen = request.POST.getlist("ids")
    if request.POST.get("offered", "0") in ("0", str(len(chosen))):
        return None
    if not chosen:
        raise Invalid.at("tools", _("Choose at least one."))
    return chosen


@page(Action.READ)
def detail(request: Request, pk: int) -> HttpResponse:
    server = upkeep.get(request.user, pk)
    skills = server.skills.select_related("head", "vanished")
    shown = paginate(request, sorted(skills, key=lambda skill: not hasattr(skill, "vanished")))
    undecided = Version.objects.filter(
        skill__in=list(shown), state__in=(Version.State.DRAFT, Version.State.PENDING)
    )
    newest = {version.skill_id: version for version in undecided.order_by("pk")}
    context = {
        "server": server,
        "page": shown,
        "rows": [(skill, newest.get(skill.pk)) for skill in shown],
        "has_drafts": Version.objects.filter(skill__source=server.source, state=Version.State.DRAFT).exists(),
        "may_manage": policy.may_manage(request.user, server),
    }
    return render(request, "servers/detail.html", context)


@page(post=Action.WRITE)
def sync(request: Request, pk: int) -> HttpResponse:
    report = upkeep.sync(request.user, upkeep.get(request.user, pk))
    return done(request, _summary(report), reverse("server", args=[pk]))


@page(post=Action.WRITE)
def remove(request: Request, pk: int) -> HttpResponse:
    upkeep.remove(request.user, upkeep.get(request.user, pk))
    return done(request, _("The server is removed. Its skills stay."), reverse("servers"))


def _summary(report: Report) -> str:
    counts = {name: len(getattr(report, name)) for name in ("imported", "unchanged", "failed")}
    return _("%(imported)s imported, %(unchanged)s unchanged, %(failed)s failed") % counts
