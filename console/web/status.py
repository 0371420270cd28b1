from django.http import HttpResponse
from django.shortcuts import render

from console import __version__
from console.operations import diagnosis
from console.web.pages import Request, page
from skills.access.policy import Action


@page(Action.OPERATE)
def status(request: Request) -> HttpResponse:
    context = {"checks": [*diagnosis.checks(), diagnosis.model()], "release": __version__}
    return render(request, "status.html", context)
