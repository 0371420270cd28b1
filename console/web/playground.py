from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from console.web.pages import Request, page
from skills.access.policy import Action


@page(Action.READ)
def bench(request: Request) -> HttpResponse:
    return render(request, "base.html")


urlpatterns = [path("playground", bench, name="playground")]
