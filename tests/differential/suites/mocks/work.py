import sys
import time

SETTINGS = {"fee": 0}


def total(prices):
    return sum(prices) + SETTINGS["fee"]


def checkout(bank, send, account, prices):
    receipt = bank.charge(account, total(prices))
    try:
        send({"to": account, "prices": prices, "time": time.time()})
    except ConnectionError:
        bank.refund(receipt)
        raise
    return receipt


def main():
    print("Total:", total([int(word) for word in sys.argv[1:]]))
