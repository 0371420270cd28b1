"""Notification channels. No route gives a URL back."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.notifications import channels
from analytics.notifications.models import Channel, Event
from console.api.inputs import ClosedInput, Text
from console.api.outputs import Row, texts
from console.api.view import View
from skills.access.policy import Action


class ChannelSerializer(Row):
    events = texts()

    class Meta:
        model = Channel
        fields = ("id", "name", "service", "events", "created_at", "last_sent_at", "last_error")


class ChannelChangeSerializer(ClosedInput):
    name = Text(required=False)
    url = Text(required=False, max_length=4000)
    events = serializers.ListField(
        child=serializers.ChoiceField(Event.values), required=False, help_text="All four, unless given."
    )


class NewChannelSerializer(ChannelChangeSerializer):
    name = Text()
    url = Text(max_length=4000, help_text="A webhook's address, or an apprise URL.")


class Channels(View):
    needs = {"GET": Action.ADMINISTER, "POST": Action.ADMINISTER}

    @extend_schema(responses=ChannelSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Where notifications go."""
        return self.page(ChannelSerializer, channels.listed(self.actor))

    @extend_schema(request=NewChannelSerializer, responses={201: ChannelSerializer})
    def post(self, request: Request) -> Response:
        """Add a channel."""
        return self.one(
            ChannelSerializer, channels.create(self.actor, **self.body(NewChannelSerializer)), 201
        )


class OneChannel(View):
    needs = {"GET": Action.ADMINISTER, "PATCH": Action.ADMINISTER, "DELETE": Action.ADMINISTER}

    @extend_schema(responses=ChannelSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A channel, and how its last message fared."""
        return self.one(ChannelSerializer, channels.get(self.actor, pk))

    @extend_schema(request=ChannelChangeSerializer, responses=ChannelSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Change its name, URL or events."""
        channel = channels.get(self.actor, pk)
        channels.change(self.actor, channel, **self.body(ChannelChangeSerializer))
        return self.one(ChannelSerializer, channel)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete a channel, with the messages that wait for it."""
        channels.delete(self.actor, channels.get(self.actor, pk))
        return Response(status=204)


class ChannelTest(View):
    needs = {"POST": Action.ADMINISTER}

    @extend_schema(request=None, responses={202: ChannelSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Queue a test message. `last_sent_at` or `last_error` then says how it fared."""
        channel = channels.get(self.actor, pk)
        channels.send_test(self.actor, channel)
        return self.one(ChannelSerializer, channel, 202)
