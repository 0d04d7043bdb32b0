# yaml-language-server: $schema=../exercise.schema.json
title: "Lab: from a table to a line"
points: 7
prompt: |
  In this lab you clean a table of head sizes and brain weights with pandas, fit a line, plot it, and say how far you
  would trust it. The four tasks are in the notebook, `heads_lab.ipynb`, and each ends with a cell that checks it.

  The lab needs pandas, matplotlib and a way to open notebooks:

  ```
  pip install pandas matplotlib jupyterlab
  jupyter lab heads_lab.ipynb
  ```

  Your functions will be tried on other tables too.
cases:
  - part: clean
    call: tidy(raw).columns.tolist()
    returns: ['volume', 'weight']
  - part: clean
    call: tidy(raw).shape
    returns: (57, 2)
  - part: fit
    call: tuple(fit(heads))
    returns: (0.294622, 211.094461)
    tolerance: 0.00001
  - part: fit
    call: rmse(heads, 0.3, 200)
    returns: 66.987
    tolerance: 0.001
rubric:
  - id: adult
    part: trust
    text: The answer says how far off the adult's prediction may be, and gives a reason
  - id: baby
    part: trust
    points: 2
    text: The answer uses the plot to judge the baby's prediction
hints:
  - "`table.rename(columns={old: new})` renames columns, and `table[[one, other]]` keeps two. Store what each returns."
  - "`dropna()` drops a row that lacks any value at all, so pick your two columns first."
  - With `x` and `y` as columns, `(x - x.mean()) * (y - y.mean())` is a column too, and `.sum()` adds it up.
  - "`plt.plot` needs an x and a y for each point of the line. The y is what your line predicts for that x."
mistakes:
  - replace: named[["volume", "weight"]].dropna()
    with: named.dropna()[["volume", "weight"]]
    say: You also lose the people whose age is missing. Only their volume and their weight matter here.
  - replace: named[["volume", "weight"]].dropna()
    with: named[["volume", "weight"]].fillna(0)
    say: You put 0 where a value is missing. A brain of 0 g would pull the line down, so leave those people out.
  - replace: x, y = table["volume"], table["weight"]
    with: y, x = table["volume"], table["weight"]
    say: Your line predicts the volume from the weight. It should be the other way round.
  - replace: return w, y.mean() - w * x.mean()
    with: return y.mean() - w * x.mean(), w
    say: You return the right two numbers in the wrong order. The slope comes first.
  - replace: (errors**2).mean() ** 0.5
    with: (errors**2).mean()
    say: That is the MSE, in squared grams. One more step brings it back to grams.
  - replace: (errors**2).mean() ** 0.5
    with: (errors**2).sum() ** 0.5
    say: You add the squares up, but the RMSE is the root of their mean.
  - replace: (errors**2).mean() ** 0.5
    with: errors.abs().mean()
    say: That is the mean absolute error. For the RMSE, square each error first, and take the root last.
  - replace: plt.plot(heads["volume"], w * heads["volume"] + b,
    with: plt.plot(heads["volume"], heads["weight"],
    say: Your line joins up the people, one after another. It should show the weights that `w` and `b` predict.
