def cleaned(sales):
    return sales.dropna().reset_index(drop=True)


def add_revenue(sales):
    sales["revenue"] = sales["price"] * sales["sold"]


def totals(sales):
    return sales.groupby("shop")["sold"].sum()


def best(sales):
    sums = totals(sales)
    return sums.idxmax(), int(sums.max())
