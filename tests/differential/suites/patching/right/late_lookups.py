from work import *

import contextlib


def price(name):
    module = sys.modules[__name__]
    return module.RATE * module.fetch(name)


def roll():
    from random import randint

    return randint(1, 1_000_000_000)


def setting():
    return dict(os.environ).get("SETTING")


def notify(mailer, people):
    with contextlib.closing(mailer), mailer.connect() as connection:
        send = connection.send
        return [*(send(to=person) for person in people)]
