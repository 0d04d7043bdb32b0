def predict(weights, b, features):
    """Return the prediction for one delivery."""
    # Your code goes here.


def rmse(weights, b, rows, facts):
    """Return the root mean squared error over all the deliveries."""
    # Your code goes here.
