"""The address that an operation's path is added to."""

from typing import Any
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from skills.importers.openapi.source import Source, listed, mapping, text
from skills.registry.kinds.http import NO_SERVER, PLACEHOLDER, url_fault


def base(source: Source, holders: list[dict[str, Any]], base_url: str) -> tuple[str, list[str]]:
    """The address and its warnings. `holders` is the operation, its path and the document."""
    offered = _swagger(holders) if source.is_swagger else _openapi(holders)
    full = [url for url in offered if not url_fault(url) and not PLACEHOLDER.search(url)]
    is_path = bool(offered) and not full and "//" not in offered[0] and not PLACEHOLDER.search(offered[0])
    relative = "/" + offered[0].lstrip("./") if is_path else ""
    if base_url:
        # A bare host completes a relative server. An address with a path is taken as it is.
        return (base_url.rstrip("/") + ("" if urlsplit(base_url).path.strip("/") else relative)).rstrip(
            "/"
        ), []
    if full:
        warning = _("The document lists several servers, and %(url)s was taken. Give a base URL for another.")
        return full[0].rstrip("/"), [warning % {"url": full[0]}] if len(set(full)) > 1 else []
    warning = _(
        "The document gives no server address, so this skill cannot be called yet. "
        "Import it again with a base URL (base_url), or edit the draft's URL."
    )
    return f"https://{NO_SERVER}{relative}".rstrip("/"), [warning]


def _openapi(holders: list[dict[str, Any]]) -> list[str]:
    servers = next((found for holder in holders if (found := listed(holder.get("servers")))), [])
    return [_filled(mapping(server)) for server in servers[:20]]


def _filled(server: dict[str, Any]) -> str:
    defaults = {name: mapping(rule).get("default") for name, rule in mapping(server.get("variables")).items()}
    url = PLACEHOLDER.sub(
        lambda found: found[0] if defaults.get(found[1]) is None else text(defaults[found[1]])[:200],
        text(server.get("url"))[:2000],
    )
    return f"https:{url}" if url.startswith("//") else url


def _swagger(holders: list[dict[str, Any]]) -> list[str]:
    schemes = next((found for holder in holders if (found := listed(holder.get("schemes")))), [])
    scheme = "http" if "http" in schemes and "https" not in schemes else "https"
    host, path = (
        text(holders[-1].get("host")).rstrip("/"),
        "/" + text(holders[-1].get("basePath")).lstrip("/"),
    )
    return [(host if "://" in host or not host else f"{scheme}://{host}") + path]
