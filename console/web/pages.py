"""What every page shares: its guard, the viewer's time zone, and the frame around it."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from console.web import errors, preferences
from skills.access import policy
from skills.access.models import Principal
from skills.access.policy import Action
from skills.core.errors import Forbidden, NotFound, Refusal
from skills.registry.models import Version

PAGE_SIZE = 50
View = Callable[..., HttpResponse]


class Request(HttpRequest):
    """A request that has passed a guard."""

    user: Principal


def page(get: Action | None = None, *, post: Action | None = None) -> Callable[[View], View]:
    """Put a view behind the policy, naming the action that each method needs."""
    needs = {method: need for method, need in (("GET", get), ("HEAD", get), ("POST", post)) if need}

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **parts: Any) -> HttpResponse:
            if request.method not in needs:
                return HttpResponseNotAllowed(needs)
            need = needs[request.method]
            if need is not Action.PUBLIC and not policy.may(request.user, Action.READ):
                return redirect_to_login(request.get_full_path() if get else came_from(request))
            with timezone.override(preferences.zone(request)):
                response = _answer(request, need, view, parts)
            add_never_cache_headers(response)
            return response

        guarded.needs = needs  # type: ignore[attr-defined]
        return guarded

    return guard


def _answer(request: HttpRequest, need: Action, view: View, parts: dict[str, Any]) -> HttpResponse:
    try:
        policy.require(request.user, need)
        return view(request, **parts)
    except Forbidden as refusal:
        return errors.show(request, 403, _("Not allowed"), str(refusal))
    except NotFound as refusal:
        return errors.show(request, 404, _("Not found"), str(refusal))
    except Refusal as refusal:
        if request.method != "POST":
            return errors.show(request, 409, _("That cannot be done now"), str(refusal))
        messages.error(request, str(refusal))
        return HttpResponseRedirect(came_from(request))


def came_from(request: HttpRequest) -> str:
    url = urlsplit(request.headers.get("Referer", ""))._replace(scheme="", netloc="").geturl()
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, None) else "/"


def done(request: HttpRequest, message: str, to: str = "") -> HttpResponse:
    messages.success(request, message)
    return HttpResponseRedirect(to or came_from(request))


def found(rows: QuerySet, pk: Any) -> Any:
    row: Model | None = rows.filter(pk=pk).first() if str(pk).isdecimal() and len(str(pk)) < 19 else None
    if row is None:
        raise NotFound(_("It does not exist, or no longer does."))
    return row


def paginate(request: HttpRequest, rows: QuerySet | Sequence[Any]) -> Page:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def frame(request: HttpRequest) -> dict[str, Any]:
    viewer = getattr(request, "user", None)
    return {
        "viewer": viewer,
        "theme": preferences.theme(request),
        "themes": preferences.THEMES,
        "languages": settings.LANGUAGES,
        "is_demo": settings.DEMO,
        "can": {action.name.lower(): policy.may(viewer, action) for action in Action},
        "pending_count": Version.objects.filter(state=Version.State.PENDING).count,
    }
