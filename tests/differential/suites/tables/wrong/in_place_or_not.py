from work import *


def cleaned(sales):
    sales.dropna(inplace=True, ignore_index=True)
    return sales.copy()


def add_revenue(sales):
    return sales.assign(revenue=sales.price * sales.sold)
