"""Notification channels: added, tested and deleted here. Their URLs are never shown."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.notifications import channels
from analytics.notifications.models import Channel, Event
from console.web.forms import Form, WriteOnly
from console.web.pages import Request, done, page
from skills.access.policy import Action


class ChannelForm(Form):
    name = forms.CharField(label=gettext_lazy("Name"))
    url = forms.CharField(
        label=gettext_lazy("URL"),
        max_length=4000,
        widget=WriteOnly(),
        help_text=gettext_lazy(
            "The address of a Slack, Feishu, DingTalk or other webhook, or "
            "mailtos://user:password@example.com?to=team@example.com. It is never shown again."
        ),
    )
    events = forms.MultipleChoiceField(
        label=gettext_lazy("Tell it of"),
        choices=Event.choices,
        initial=Event.values,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, channel: Channel | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if channel:
            self.fields["url"].required = False
            self.fields["url"].help_text = _("Leave it empty to keep the current one.")
            self.initial = {"name": channel.name, "events": channel.events}


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def channel_list(request: Request) -> HttpResponse:
    form = ChannelForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            channel = channels.create(request.user, **form.cleaned_data)
            return done(request, _("Added %(name)s.") % {"name": channel.name}, request.path)
    context = {"form": form, "channels": channels.listed(request.user)}
    return render(request, "channels/list.html", context, status=form.status)


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def detail(request: Request, pk: int) -> HttpResponse:
    channel = channels.get(request.user, pk)
    form = ChannelForm.of(request, channel=channel)
    if form.is_valid():
        with form.showing_refusals():
            channels.change(request.user, channel, **{k: v for k, v in form.cleaned_data.items() if v})
            return done(request, _("Saved."), reverse("channels"))
    return render(request, "channels/detail.html", {"form": form, "channel": channel}, status=form.status)


@page(post=Action.ADMINISTER)
def send_test(request: Request, pk: int) -> HttpResponse:
    channels.send_test(request.user, channels.get(request.user, pk))
    return done(
        request, _("A test is on its way. Reload in a moment to see how it fared."), reverse("channels")
    )


@page(post=Action.ADMINISTER)
def delete(request: Request, pk: int) -> HttpResponse:
    channels.delete(request.user, channels.get(request.user, pk))
    return done(request, _("The channel is deleted."), reverse("channels"))
