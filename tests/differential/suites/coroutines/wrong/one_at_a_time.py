from work import *


async def fetch_all(fetch, keys):
    return [await fetch(key) for key in keys]


async def forward(source, target):
    target.put(source.get_nowait().upper())
