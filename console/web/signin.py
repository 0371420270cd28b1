"""Signing in and out, and choosing a password."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from console.web.forms import Form
from console.web.pages import Request, done, page
from skills.access import invitations, policy
from skills.access.models import Principal
from skills.access.policy import Action

_BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": gettext_lazy("The name or the password is wrong.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = pgettext_lazy("person", "Name")

    def confirm_login_allowed(self, user: Any) -> None:
        if not policy.may(user, Action.READ):
            raise forms.ValidationError(_("Agents use API keys, and cannot sign in to the console."))


class PasswordForm(Form):
    password = forms.CharField(
        label=gettext_lazy("Password"),
        help_text=gettext_lazy("At least 10 characters."),
        strip=False,
        max_length=256,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label=gettext_lazy("Repeat it"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))
        return self.cleaned_data["again"]


class FirstAdminForm(PasswordForm):
    field_order = ["name"]
    name = forms.CharField(label=pgettext_lazy("person", "Name"), max_length=128)


class NewPasswordForm(PasswordForm):
    field_order = ["current"]
    current = forms.CharField(
        label=gettext_lazy("Current password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


@page(Action.PUBLIC, post=Action.PUBLIC)
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request, request.POST if request.method == "POST" else None)
    if form.is_valid():
        return enter(request, form.get_user(), request.GET.get("next", ""))
    context = {"form": form, "needs_first_admin": invitations.needs_first_admin(), "has_sso": settings.OIDC}
    return render(request, "signin/login.html", context)


def enter(request: HttpRequest, person: Any, wanted: str = "") -> HttpResponse:
    auth.login(request, person, _BACKEND)
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return redirect(wanted if is_ours else "home")


@page(post=Action.PUBLIC)
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("login")


@page(Action.PUBLIC, post=Action.PUBLIC)
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    invitations.check_first_admin_token(token)
    return _choose_password(
        request,
        FirstAdminForm.of(request),
        _("Create the first admin"),
        lambda data: invitations.become_first_admin(token, data["name"], data["password"]),
    )


@page(Action.PUBLIC, post=Action.PUBLIC)
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    title = _("Choose a password for %(name)s") % {"name": invitations.invited(token).name}
    form = PasswordForm.of(request)
    return _choose_password(request, form, title, lambda data: invitations.accept(token, data["password"]))


def _choose_password(
    request: HttpRequest, form: Form, title: str, save: Callable[[dict[str, Any]], Principal]
) -> HttpResponse:
    if form.is_valid():
        with form.showing_refusals():
            return enter(request, save(form.cleaned_data))
    return render(request, "signin/password.html", {"form": form, "title": title}, status=form.status)


@page(Action.READ, post=Action.READ)
def account(request: Request) -> HttpResponse:
    form = NewPasswordForm.of(request)
    if form.is_valid():
        # Through the sign-in check, so that guesses count towards the same lockout.
        if auth.authenticate(request, username=request.user.name, password=form.cleaned_data["current"]):
            invitations.change_password(request.user, form.cleaned_data["password"])
            auth.update_session_auth_hash(request, request.user)
            return done(request, _("Your password is changed."), reverse("account"))
        form.add_error("current", _("The password is wrong."))
    return render(request, "signin/account.html", {"form": form}, status=form.status)


def throttled_name(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """Sign-in ignores letter case, so the count of failures must too."""
    typed = (credentials or request.POST).get("username", "")
    return Principal.normalize_username(str(typed)).strip().upper().lower()[:128]


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(request, "signin/locked.html", {"minutes": seconds // 60}, status=429)
    response["Retry-After"] = seconds
    return response
