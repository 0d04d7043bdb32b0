from work import *


async def fetch_all(fetch, keys):
    tasks = [asyncio.ensure_future(fetch(key)) for key in keys]
    await asyncio.wait(tasks)
    return tuple(task.result() for task in tasks)


def forward(source, target):
    return asyncio.get_running_loop().create_task(target.put(source.get_nowait().upper()))
