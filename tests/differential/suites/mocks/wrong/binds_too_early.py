from work import *


def total(prices, fee=SETTINGS["fee"]):
    return sum(prices) + fee


def checkout(bank, send, account, prices, now=time.time, total=total):
    receipt = bank.charge(account, total(prices))
    send({"to": account, "prices": prices, "time": now()})
    return receipt
