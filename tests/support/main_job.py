"""The product's main job over REST, for running on each way of installing it."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.processes import eventually
from tests.support.server import ok
from tests.support.upstream import Reply


def do_the_main_job(server, upstream):
    """Register, approve, grant, call, split, see the failing version, and roll it back."""
    parameters = {"properties": {"order_id": {"type": "string"}}}
    executor = upstream.executor(lambda request: request.json)
    skill = server.live_skill("订单.track", parameters=parameters, executor=executor)["skill"]
    admin = server.api("admin")
    assert ok(server.invoke(skill, {"order_id": "A\x001"}))["result"] == {"order_id": "A\x001"}
    assert server.invoke(skill, {"parcel": 1}).status_code == 422

    broken = {"executor": upstream.executor(Reply({}, 404))}
    candidate = ok(server.api("author").post(f"/skills/{skill}/versions", json=broken))
    server.approve(candidate["id"])
    ok(admin.post(f"/skills/{skill}/rollout", json={"version": "2", "percent": 60, "auto": False}))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda number: ok(server.invoke(skill, session=f"s{number}")), range(80)))
    outcomes = Counter((answer["version"], answer["status"]) for answer in answers)
    assert set(outcomes) == {("1", "no_data"), ("2", "failed")}
    assert (
        ok(admin.get("/calls", params={"skill": skill, "version": "2"}))["count"] == outcomes["2", "failed"]
    )

    def flagged():
        return {(flag["skill"], flag["kind"]) for flag in ok(admin.get("/flags"))["results"]}

    eventually(lambda: (skill, "low_success") in flagged())
    ok(admin.post(f"/skills/{skill}/rollout/rollback"))
    assert {ok(server.invoke(skill, session=f"s{number}"))["version"] for number in range(10)} == {"1"}


def fetch_sign_in_page(server):
    """Returns the addresses of the page's static files, each of which was served."""
    client = server.api(None)
    page = client.get(f"{server.url}/login")
    assert page.status_code == 200
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
    for asset in assets:
        assert client.get(server.url + asset).status_code == 200, asset
    return assets
