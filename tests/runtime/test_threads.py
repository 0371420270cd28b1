import asyncio
import threading

from console.runtime.threads import MAX_BATCH, Desk


def test_questions_are_answered_in_batches_and_each_gets_its_own_answer():
    batches = []

    def halve(numbers):
        batches.append(len(numbers))
        return [ValueError(n) if n % 2 else n // 2 for n in numbers]

    async def ask():
        desk = Desk(halve)
        return await asyncio.gather(*map(desk.ask, range(MAX_BATCH + 2)), return_exceptions=True)

    given = asyncio.run(ask())
    assert sorted(batches) == [2, MAX_BATCH]
    assert given[::2] == list(range(MAX_BATCH // 2 + 1))
    assert [error.args[0] for error in given[1::2]] == list(range(1, MAX_BATCH + 2, 2))


def test_a_batch_that_hangs_and_fails_stops_no_other():
    begun, released = threading.Event(), threading.Event()

    def work(words):
        if words == ["hang"]:
            begun.set()
            raise OSError(released.wait(60))
        return words

    async def ask():
        desk = Desk(work)
        hung = desk.ask("hang")
        await asyncio.to_thread(begun.wait)
        desk.ask("given up").cancel()
        during = await desk.ask("during")
        released.set()
        return during, *await asyncio.gather(hung, desk.ask("after"), return_exceptions=True)

    during, error, after = asyncio.run(ask())
    assert (during, error.args, after) == ("during", (True,), "after")
