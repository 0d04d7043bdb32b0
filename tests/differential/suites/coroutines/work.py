import asyncio


async def fetch_all(fetch, keys):
    return await asyncio.gather(*[fetch(key) for key in keys])


async def within(seconds, call, default):
    try:
        return await asyncio.wait_for(call(), seconds)
    except TimeoutError:
        return default


async def countdown(start):
    for number in range(start, 0, -1):
        yield number


async def forward(source, target):
    await target.put(source.get_nowait().upper())
