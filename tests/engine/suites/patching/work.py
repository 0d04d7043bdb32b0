import logging
import os
import random
import sys
import time
import warnings
from pathlib import Path

RATE = 2
log = logging.getLogger(__name__)


def fetch(name):
    raise ConnectionError


def price(name):
    return fetch(name) * RATE


def greet():
    print(f"Hello, {input('Name? ')}!")
    print("done", file=sys.stderr)


def roll():
    return random.randint(1, 10**9)


def pause():
    time.sleep(100)
    return time.time()


def copy_upper(source, target):
    with open(source) as file:
        Path(target).write_text(file.read().upper())


def first_line(path):
    with open(path) as file:
        return file.readline()


def setting():
    return os.environ.get("SETTING")


def notify(mailer, people):
    with mailer.connect() as connection:
        return [connection.send(to=person) for person in people]


def old():
    warnings.warn("use the new one", DeprecationWarning, stacklevel=2)
    log.warning("%s is old", "this")


class Clock:
    def now(self):
        return 0

    def soon(self):
        return self.now() + 1
