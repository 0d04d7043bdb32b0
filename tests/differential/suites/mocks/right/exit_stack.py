import argparse
import contextlib
import sys
import time
from collections import Counter, OrderedDict

SETTINGS = Counter()


def total(prices):
    return sum(prices, SETTINGS["fee"])


def checkout(bank, send, account, prices):
    with contextlib.ExitStack() as undo:
        receipt = bank.charge(account, total(prices))
        undo.callback(bank.refund, receipt)
        send(OrderedDict(time=time.time(), to=account, prices=list(prices)))
        undo.pop_all()
    return receipt


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("prices", type=int, nargs="+")
    sys.stdout.write(f"Total: {total(parser.parse_args().prices)}\n")
