import asyncio
import unittest

import pytest
from work import countdown, fetch_all, forward, within


async def double(number):
    await asyncio.sleep(0)
    return 2 * number


def test_results_keep_their_order():
    assert list(asyncio.run(fetch_all(double, [3, 1, 2]))) == [6, 2, 4]


def test_requests_overlap():
    log = []

    async def fetch(key):
        log.append("start")
        await asyncio.sleep(0)
        log.append("end")

    asyncio.run(fetch_all(fetch, "ab"))
    assert log == ["start", "start", "end", "end"]


def test_a_slow_call_is_cancelled():
    log = []

    async def slow():
        try:
            await asyncio.sleep(1)
        except asyncio.CancelledError:
            log.append("cancelled")
            raise

    assert asyncio.run(within(0.01, slow, "late")) == "late"
    assert log == ["cancelled"]


def test_the_checks_own_timeout():
    async def hurry():
        await asyncio.wait_for(within(30, lambda: asyncio.sleep(1), "late"), 0.01)

    with pytest.raises(TimeoutError):
        asyncio.run(hurry())


class Waiting(unittest.IsolatedAsyncioTestCase):
    async def test_a_quick_call(self):
        self.assertEqual(await within(30, lambda: double(2), "late"), 4)

    async def test_countdown(self):
        self.assertEqual([number async for number in countdown(3)], [3, 2, 1])

    async def test_queues(self):
        source, target = asyncio.Queue(), asyncio.Queue()
        source.put_nowait("a")
        await forward(source, target)
        self.assertEqual((source.qsize(), target.get_nowait()), (0, "A"))
