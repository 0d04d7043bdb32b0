def mse(guesses, facts):
    total = 0
    for guess, fact in zip(guesses, facts):
        error = guess - fact
        total += error * error
    return total / len(facts)
