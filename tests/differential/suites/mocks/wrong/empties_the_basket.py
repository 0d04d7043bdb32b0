from work import *

pay = checkout


def checkout(bank, send, account, prices):
    receipt = pay(bank, send, account, prices)
    prices.clear()
    return receipt
