from collections import Counter

import pandas as pd


def cleaned(sales):
    return pd.DataFrame([row for row in sales.itertuples(index=False) if pd.notna(row.price)])


def add_revenue(sales):
    for index, row in sales.iterrows():
        sales.loc[index, "revenue"] = row.price * row.sold


def totals(sales):
    counts = Counter()
    for _, row in sales.iterrows():
        counts[row["shop"]] += row["sold"]
    return counts


def best(sales):
    return totals(sales).most_common(1)[0]
