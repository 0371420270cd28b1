"""MCP servers, whose tools become drafts."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Flag, Text
from console.api.outputs import Row, name_of, texts
from console.api.routes.imports import ImportFailureSerializer
from console.api.routes.versions import VersionSerializer
from console.api.view import View
from skills.access.policy import Action
from skills.importers.servers import upkeep
from skills.importers.servers.models import Server


class McpServerSerializer(Row):
    team = name_of("team.name")
    tools = texts(allow_null=True)
    failed = ImportFailureSerializer(many=True)
    vanished = serializers.SerializerMethodField(help_text="Skills whose tools the server no longer lists.")

    class Meta:
        model = Server
        fields = (
            *("id", "address", "prefix", "executor", "tools", "team"),
            *("synced_at", "last_error", "failed", "vanished"),
        )

    def get_vanished(self, server: Server) -> list[str]:
        return sorted(mark.skill.name for mark in server.vanished.all())


class McpSettingsSerializer(ClosedInput):
    url = Text(required=False, help_text="For Streamable HTTP.")
    headers = serializers.DictField(required=False)
    auth = serializers.DictField(required=False, help_text="As for an `http` skill.")
    command = Text(required=False, help_text="For stdio. Admins only.")
    args = serializers.ListField(child=Text(allow_blank=True), required=False)
    env = serializers.DictField(required=False, help_text='Each value is a text, or `{"secret": NAME}`.')
    cwd = Text(required=False)
    per_session = Flag(required=False, help_text="Keep a caller's sessions apart too.")


class NewMcpServerSerializer(McpSettingsSerializer):
    prefix = Text(default="", help_text="Put before each name, with a dot.")
    tools = serializers.ListField(
        child=Text(), required=False, allow_empty=False, help_text="Default: all, later ones included."
    )


class McpSyncSerializer(serializers.Serializer):
    server = McpServerSerializer()
    imported = VersionSerializer(many=True)
    unchanged = texts()
    failed = ImportFailureSerializer(many=True)


class McpToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField(source="fields.description")
    effect = serializers.CharField(source="fields.effect")
    warnings = texts()


class McpPreviewSerializer(serializers.Serializer):
    tools = McpToolSerializer(many=True)


class Servers(View):
    needs = {"GET": Action.READ, "POST": Action.WRITE}

    @extend_schema(responses=McpServerSerializer(many=True))
    def get(self, request: Request) -> Response:
        """MCP servers, and how their last sync went."""
        servers = Server.objects.select_related("team").prefetch_related("vanished__skill")
        return self.page(McpServerSerializer, servers)

    @extend_schema(request=NewMcpServerSerializer, responses={201: McpSyncSerializer})
    def post(self, request: Request) -> Response:
        """Add a server, and import its tools as drafts."""
        body: dict[str, Any] = self.body(NewMcpServerSerializer)
        prefix, only = body.pop("prefix"), body.pop("tools", None)
        server, report = upkeep.add(self.actor, body, prefix=prefix, only=only)
        return self.one(McpSyncSerializer, {**vars(report), "server": server}, 201)


class Preview(View):
    needs = {"POST": Action.WRITE}

    @extend_schema(request=McpSettingsSerializer, responses=McpPreviewSerializer)
    def post(self, request: Request) -> Response:
        """The tools of a server. Nothing is stored."""
        offered = upkeep.preview(self.actor, self.body(McpSettingsSerializer))
        return self.one(McpPreviewSerializer, {"tools": offered})


class OneServer(View):
    needs = {"GET": Action.READ, "DELETE": Action.WRITE}

    @extend_schema(responses=McpServerSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A server, and the tools that have vanished from it."""
        return self.one(McpServerSerializer, upkeep.get(self.actor, pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Stop syncing a server. Its skills stay, and go on working."""
        upkeep.remove(self.actor, upkeep.get(self.actor, pk))
        return Response(status=204)


class Sync(View):
    needs = {"POST": Action.WRITE}

    @extend_schema(request=None, responses=McpSyncSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Turn the server's changes into drafts now. 409 if its tools cannot be listed."""
        server = upkeep.get(self.actor, pk)
        return self.one(McpSyncSerializer, {**vars(upkeep.sync(self.actor, server)), "server": server})
