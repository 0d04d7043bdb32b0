def mse(guesses, facts):
    total = 0
    for guess, fact in zip(guesses, facts):
        error = guess - fact
        total += ____
    return total / len(facts)
