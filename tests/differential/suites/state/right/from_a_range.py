def next_number(number):
    return range(number, number + 2)[-1]
