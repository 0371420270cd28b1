import httpx2

from skills.vault import secrets
from skills.vault.models import Secret


def test_a_value_is_never_shown_and_an_empty_one_keeps_the_old(console):
    client = console("admin")
    refused = client.post(
        "/access/secrets", {"name": "crm", "value": "hush-hush", "hosts": "https://crm.corp/"}
    )
    assert "without scheme" in refused.text
    page = client.post("/access/secrets", {"name": "crm", "value": "hush-hush"}, follow=True)
    saved = client.post(
        f"/access/secrets/{Secret.objects.get().pk}", {"hosts": "A.corp, *.b.corp"}, follow=True
    )

    assert "hush" not in refused.text + page.text + saved.text + client.get("/audit").text
    assert secrets.for_url("crm", httpx2.URL("https://x.b.corp/")) == "hush-hush"


def test_the_reviewer_is_told_of_a_secret_that_the_skill_would_not_get(people, console, approved):
    auth = {"type": "bearer", "secret": "crm"}
    path = f"/versions/{approved(executor={'type': 'http', 'url': 'https://b.corp/{id}', 'auth': auth}).pk}"
    assert "does not exist" in console("reviewer").get(path).text
    secret = secrets.create(people.admin, "crm", "hush-hush", ["a.corp"])
    assert "not bound to b.corp" in console("reviewer").get(path).text
    assert "not bound to b.corp" in console("admin").get(f"/access/secrets/{secret.pk}").text
