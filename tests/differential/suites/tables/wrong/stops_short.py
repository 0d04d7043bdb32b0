from work import *


def cleaned(sales):
    return sales.dropna()


def totals(sales):
    return sales.groupby("shop")["sold"]
