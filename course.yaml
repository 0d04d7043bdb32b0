title: Linear regression
order:
  - lesson: linear_regression
  - predict_output
  - fill_in
  - find_bug
  - courier_price
  - courier_mae
  - order_mse
  - test_mse
  - formula_bug
  - courier_formula
  - your_line
  - brain_weight
  - heads_lab
  - hyperplane
  - quiz: linear_regression
