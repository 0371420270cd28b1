from datetime import timedelta

import pytest
from cryptography.fernet import Fernet
from django.core.management import call_command
from django.urls import resolve
from django.utils import timezone

from analytics.notifications import channels, news, services
from analytics.notifications.models import Channel, Notice
from analytics.review import preparing, reviews
from skills import approval
from skills.audit.models import AuditEntry
from skills.calls.models import Breaker
from skills.core import sealing
from skills.core.egress import AllowList
from skills.core.errors import Forbidden, Invalid
from skills.registry import drafts
from skills.rollout import releases
from tests.support.upstream import Reply

URL = "json://127.0.0.1/hook/a-private-token"


def titles(channel):
    news.collect()
    return list(channel.notices.values_list("title", flat=True))


def test_each_event_is_told_once_with_a_link(people, approved, settings):
    settings.PUBLIC_URL = "https://skills.example.com"
    stable = approved()
    rollout = releases.start(people.operator, approved(stable.skill, description="Second."))
    everything = channels.create(people.admin, "all", URL)
    only_reviews = channels.create(people.admin, "reviews", URL, ["review"])
    made = [drafts.register(people.author, f"skill{n}", {"description": "Track it."}) for n in range(12)]
    approval.submit(people.author, [draft.pk for draft in made], "Alike.")
    releases.roll_back(people.operator, rollout, "Too slow.")
    Breaker.objects.create(version=stable, open_until=timezone.now() + timedelta(minutes=1))
    review = reviews.request(people.reviewer)
    preparing.tend()

    news.collect()

    assert sorted(titles(everything)) == [
        "12 versions wait for approval",
        "Breaker open: order.track 1",
        f"{review} is open",
        "Rolled back: order.track 1 → 2",
    ]
    assert titles(only_reviews) == [f"{review} is open"]
    pages = {resolve(n.body.partition(settings.PUBLIC_URL)[2]).url_name for n in Notice.objects.all()}
    assert pages == {"approvals", "rollouts", "review", "skill"}


def test_one_outage_is_one_message(people, approved):
    breaker = Breaker.objects.create(version=approved())
    channel = channels.create(people.admin, "all", URL)
    counts = []
    for seconds in (30, -1, 30, None, 30):
        breaker.open_until = seconds and timezone.now() + timedelta(seconds=seconds)
        breaker.save()
        counts.append(len(titles(channel)))
    assert counts == [1, 1, 1, 1, 2]


def test_a_url_outlives_a_change_of_the_encryption_key(people, settings, monkeypatch):
    monkeypatch.setattr("console.management.base.OperatorCommand.migrates", False)
    channel, new = channels.create(people.admin, "hook", URL), Fernet.generate_key().decode()
    settings.ENCRYPTION_KEYS = (new, *settings.ENCRYPTION_KEYS)
    call_command("reseal")
    settings.ENCRYPTION_KEYS = (new,)
    channel.refresh_from_db()
    assert sealing.unseal(channel.sealed) == URL


def test_a_url_is_sealed_and_for_admins(people):
    with pytest.raises(Forbidden):
        channels.create(people.operator, "hook", URL)
    channel = channels.create(people.admin, "hook", URL)
    channel.refresh_from_db()
    assert sealing.unseal(channel.sealed) == URL
    assert "private-token" not in str([*Channel.objects.values(), *AuditEntry.objects.values()])


@pytest.mark.parametrize(
    ("url", "service"),
    [
        ("https://hooks.slack.com/services/T0000000/B0000000/abcdefghijklmnopqrstuvwx", "Slack"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/abc-123", "Feishu"),
        ("https://oapi.dingtalk.com/robot/send?access_token=abcdef0123", "DingTalk"),
        ("mailtos://user:password@example.com?to=team@example.com", "E-Mail"),
        ("https://example.com/hook", "Webhook"),
    ],
)
def test_addresses_are_understood_as_their_services_show_them(url, service):
    assert services.service_name(services.normalised(url)) == service


@pytest.mark.parametrize("url", ["", "no url", "syslog://", "json://[", f"{URL}?template=body.json"])
def test_other_urls_are_refused(url):
    with pytest.raises(Invalid):
        services.service_name(url)


def test_a_webhook_gets_its_query_and_no_redirect_or_private_host_is_followed(upstream, settings):
    hook = services.normalised(upstream.route("/hook", {}) + "?key=k1")
    services.send(hook, "标题", "A <b> & c")
    (sent,) = upstream.requests
    assert (sent.query, sent.json["title"], sent.json["message"]) == ({"key": ["k1"]}, "标题", "A <b> & c")

    moved = upstream.route("/moved", Reply({}, 307, {"Location": "/hook"}))
    with pytest.raises(services.Undelivered):
        services.send(services.normalised(moved), "Title", "Body")
    settings.EGRESS_ALLOW = AllowList.parse([])
    with pytest.raises(services.Undelivered, match="private"):
        services.send(hook, "Title", "Body")
    assert [request.path for request in upstream.requests] == ["/hook", "/moved"]
