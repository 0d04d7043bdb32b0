import asyncio
import contextlib


async def fetch_all(fetch, keys):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(fetch(key)) for key in keys]
    return (task.result() for task in tasks)


async def within(seconds, call, default):
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await call()
    return default


class countdown:
    def __init__(self, start):
        self.left = start

    def __aiter__(self):
        return self

    async def __anext__(self):
        if not self.left:
            raise StopAsyncIteration
        self.left -= 1
        return self.left + 1


async def forward(source, target):
    target.put_nowait((await source.get()).upper())
