"""The language switch. The choice belongs to the browser, so it holds before sign-in too."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from console.web.pages import came_from, page
from skills.access.policy import Action

_YEAR = 365 * 24 * 3600


@page(post=Action.PUBLIC)
def switch(request: HttpRequest) -> HttpResponse:
    response = HttpResponseRedirect(came_from(request))
    if (code := request.POST.get("language", "")) in dict(settings.LANGUAGES):
        response.set_cookie(settings.LANGUAGE_COOKIE_NAME, code, max_age=_YEAR, samesite="Lax")
    return response
