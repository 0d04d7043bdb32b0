from work import *

from random import randint

SETTING = os.environ.get("SETTING")


def price(name, rate=RATE):
    return fetch(name) * rate


def roll():
    return randint(1, 10**9)


def setting():
    return SETTING
