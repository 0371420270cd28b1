from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web.forms import Form
from console.web.pages import Request, done, found, page, paginate
from skills.access import principals
from skills.access.models import Team
from skills.access.policy import Action


class TeamForm(Form):
    name = forms.CharField(label=gettext_lazy("Name"))


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def team_list(request: Request) -> HttpResponse:
    form = TeamForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            team = principals.create_team(request.user, form.cleaned_data["name"])
            return done(request, _("Added %(name)s.") % {"name": team.name}, request.path)
    teams = Team.objects.annotate(skill_count=Count("skills")).prefetch_related("members").order_by("name")
    context = {"tab": "teams", "form": form, "page": paginate(request, teams)}
    return render(request, "access/teams.html", context, status=form.status)


@page(post=Action.ADMINISTER)
def delete(request: Request, pk: int) -> HttpResponse:
    principals.delete_team(request.user, found(Team.objects.all(), pk))
    return done(request, _("The team is deleted."))
