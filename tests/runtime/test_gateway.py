import asyncio
from unittest.mock import Mock

from console import gateway
from skills.execution import intake
from skills.execution.answers import Answer


def test_a_large_request_shares_no_batch(monkeypatch):
    batches = []

    def accept_all(asked):
        batches.append(names := [each.request.skill for each in asked])
        return [
            KeyError(name) if name == "bad" else intake.Ticket(Answer({"skill": name}, 200)) for name in names
        ]

    async def ask(**sizes):
        calls = [gateway.call(Mock(), intake.Request(name), size, wait=False) for name, size in sizes.items()]
        return await asyncio.gather(*calls, return_exceptions=True)

    monkeypatch.setattr(intake, "accept_all", accept_all)
    *answers, error = asyncio.run(ask(small=100, large=500_000, tiny=2, bad=500_000))
    assert sorted(batches) == [["bad"], ["large"], ["small", "tiny"]]
    assert ([answer.body["skill"] for answer in answers], error.args) == (
        ["small", "large", "tiny"],
        ("bad",),
    )
