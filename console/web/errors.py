from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from console.web import preferences, words
from skills.access import policy


def show(request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
    # The form's own page may be gone, so what was typed into it is handed back here.
    typed = [(label, request.POST[name]) for name, label in words.FIELDS.items() if request.POST.get(name)]
    is_inside = policy.may(getattr(request, "user", None), policy.Action.READ)
    context = {"status": status, "title": title, "text": text, "typed": typed}
    return render(request, f"errors/{'inside' if is_inside else 'outside'}.html", context, status=status)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show(request, 403, _("Not allowed"), _("Your roles do not allow this."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show(request, 404, _("Not found"), _("There is no page at this address."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = _(
        "Go back, reload the page and try again. If this keeps happening behind a proxy, "
        "an admin must set SKILLYARD_PUBLIC_URL to the address in your browser."
    )
    return show(request, 403, _("This form has expired"), text)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = _(
        "The request is malformed, or names a host that this server does not know. "
        "An admin sets the host in SKILLYARD_PUBLIC_URL."
    )
    return _bare(request, 400, _("Bad request"), text)


def crashed(request: HttpRequest) -> HttpResponse:
    return _bare(request, 500, _("Something went wrong"), _("The cause is in the server's log."))


def _bare(request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
    """Needs neither a session nor the database, since either may be what failed."""
    if request.path.startswith("/api/"):
        return JsonResponse({"message": f"{title}. {text}"}, status=status)
    context = {"status": status, "title": title, "text": text, "theme": preferences.theme(request)}
    return HttpResponse(render_to_string("errors/outside.html", context), status=status)
