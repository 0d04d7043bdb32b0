from work import *


def chunks(items, size):
    chunk = []
    for item in items:
        chunk.append(item)
        if len(chunk) == size:
            yield chunk
            chunk.clear()


def squares(numbers):
    while True:
        yield next(numbers) ** 2
