def predict(weights, b, features):
    total = b
    for weight, feature in zip(weights, features):
        total += weight * feature
    return total


def rmse(weights, b, rows, facts):
    total = 0
    for features, fact in zip(rows, facts):
        total += (predict(weights, b, features) - fact) ** 2
    return (total / len(rows)) ** 0.5
