import pandas as pd


class Sales(pd.DataFrame):
    @property
    def _constructor(self):
        return Sales


def cleaned(sales):
    return Sales(sales).dropna(ignore_index=True)


def add_revenue(sales):
    sales.eval("revenue = price * sold", inplace=True)


def totals(sales):
    return sales.pivot_table(index="shop", values="sold", aggfunc="sum").squeeze()


def best(sales):
    return next(totals(sales).nlargest(1).reset_index().itertuples(index=False))
