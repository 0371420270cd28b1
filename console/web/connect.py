"""The Connect page: how to point an agent at this gateway."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from console import links
from console.web import connect_snippets as snippets
from console.web.pages import Request, page
from skills.access.policy import Action


@page(Action.READ)
def connect(request: Request) -> HttpResponse:
    base = links.absolute(request, "/").rstrip("/")
    searching = request.GET.get("mode") == "search"
    mcp_url = f"{base}/mcp?mode=search" if searching else f"{base}/mcp"
    tabs = {
        "mcp": (_("MCP clients"), snippets.mcp(mcp_url)),
        "openai": (_("OpenAI SDK"), snippets.openai(base)),
        "anthropic": (_("Anthropic SDK"), snippets.anthropic(base)),
        "curl": ("curl", snippets.curl(base)),
    }
    tab = asked if (asked := request.GET.get("with", "")) in tabs else "mcp"
    context = {
        "tabs": {name: label for name, (label, _snippets) in tabs.items()},
        "tab": tab,
        "snippets": tabs[tab][1],
        "searching": searching,
        "mcp_url": mcp_url,
    }
    return render(request, "connect.html", context)
