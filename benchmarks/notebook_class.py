"""A lab on pandas with a plot, as a master in nbgrader's conventions, and a class's answers to it."""

import random

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

# For each question: right answers, wrong answers, and the test cell. {t} is a name that the student chose.
QUESTIONS = {
    "clean": (
        [
            "clean = sales.dropna()",
            '{t} = sales["price"].notna()\nclean = sales[{t}]',
            'clean = sales.dropna(subset=["price"]).copy()\nprint(len(clean), "rows")',
        ],
        ["clean = sales.fillna(0)", 'clean = sales[sales["Price"].notna()]'],
        'assert not clean["price"].isna().any()\n{hidden}assert len(clean) == 570',
    ),
    "revenue": (
        [
            'def revenue(table):\n    return (table["price"] * table["units"]).sum()',
            "def revenue(table):\n    {t} = table.price * table.units\n    return {t}.sum()",
            'def revenue(table):\n    return float(np.dot(table["price"], table["units"]))',
        ],
        [
            'def revenue(table):\n    return table["price"].sum() * table["units"].sum()',
            'def revenue(table):\n    print((table["price"] * table["units"]).sum())',
        ],
        'assert np.isclose(revenue(pd.DataFrame({{"price": [2.0, 3.0], "units": [1, 4]}})), 14)\n'
        '{hidden}assert np.isclose(revenue(pd.DataFrame({{"price": [1.5], "units": [6]}})), 9)',
    ),
    "by_shop": (
        [
            'by_shop = sales.groupby("shop")["units"].sum()\nby_shop',
            '{t} = sales.groupby("shop")\nby_shop = {t}["units"].agg("sum")',
            'by_shop = sales.pivot_table(index="shop", values="units", aggfunc="sum")["units"]',
        ],
        ['by_shop = sales.groupby("shop")["units"].mean()', 'by_shop = sales.groupby("shop"["units"].sum()'],
        'assert list(by_shop.index) == ["east", "north", "south", "west"]\n'
        '{hidden}assert by_shop.sum() == pd.read_csv("sales.csv")["units"].sum()',
    ),
    "plot": (
        [
            'ax = by_shop.plot.bar()\nax.set_ylabel("Units")\nplt.show()',
            '{t}, ax = plt.subplots()\nax.bar(by_shop.index, by_shop.values)\nax.set_ylabel("Units")',
            'ax = by_shop.plot(kind="bar", ylabel="Units", title="{t}")',
        ],
        ["ax = by_shop.plot.bar()", 'ax = by_shop.plot(ylabel="Units")'],
        'assert ax.get_ylabel() == "Units"\n{hidden}assert len(ax.patches) == 4',
    ),
}
SETUP = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

sales = pd.read_csv("sales.csv")
sales.head()"""
LOOKS = ("sales.describe()", 'sales["shop"].value_counts()', "sales.tail({n})", "print(sales.shape, {n})")
SHARE_WRONG = 0.12


def sales():
    luck = random.Random(1)
    rows = (
        (
            luck.choice(["north", "south", "east", "west"]),
            round(luck.uniform(1, 9), 2) if n % 20 else "",
            n % 7,
        )
        for n in range(600)
    )
    return "shop,price,units\n" + "".join(f"{shop},{price},{units}\n" for shop, price, units in rows)


def _marked(source, id, **role):
    plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return new_code_cell(source, metadata={"nbgrader": {**plain, "grade_id": id, **role}})


def notebook(answers, look, *, hidden):
    """With `hidden`, the test cells are whole."""
    cells = [new_markdown_cell("# Sales"), _marked(SETUP, "setup", locked=True), new_code_cell(look)]
    for (name, (_, _, test)), answer in zip(QUESTIONS.items(), answers, strict=True):
        test = test.format(hidden="### BEGIN HIDDEN TESTS\n") + "\n### END HIDDEN TESTS"
        cells += [
            new_markdown_cell(f"## {name}"),
            _marked(answer, name, solution=True),
            _marked(
                test if hidden else test.partition("\n###")[0],
                f"test_{name}",
                grade=True,
                locked=True,
                points=1,
            ),
        ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def master():
    return notebook([right[0] for right, _, _ in QUESTIONS.values()], "sales.info()", hidden=True)


def student(number, *, hidden=False):
    """No two have the same code."""
    luck = random.Random(number)
    answers = [
        luck.choice(wrong if luck.random() < SHARE_WRONG else right).format(t=f"step_{number}")
        for right, wrong, _ in QUESTIONS.values()
    ]
    return notebook(
        answers, f"number = {number}\n{luck.choice(LOOKS).format(n=number % 9 + 1)}", hidden=hidden
    )
