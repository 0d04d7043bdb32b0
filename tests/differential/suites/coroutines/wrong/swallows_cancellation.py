from work import *


async def within(seconds, call, default):
    try:
        return await asyncio.wait_for(call(), seconds)
    except BaseException:
        return default
