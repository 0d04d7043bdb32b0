def next_number(number):
    return 2 * number
