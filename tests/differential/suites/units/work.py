class OutOfStock(Exception):
    def __init__(self, name, short):
        super().__init__(f"not enough {name}")
        self.short = short


class Stock:
    def __init__(self):
        self.amounts = {}
        self.prices = {}

    def add(self, name, amount, price):
        self.amounts[name] = self.amounts.get(name, 0) + amount
        self.prices[name] = price

    def take(self, name, amount):
        if amount > self.amounts[name]:
            raise OutOfStock(name, amount - self.amounts[name])
        self.amounts[name] -= amount

    def has(self, name):
        return self.amounts.get(name, 0) > 0

    def counts(self):
        return dict(self.amounts)

    def names(self):
        return list(self.amounts)

    def value(self):
        return sum(amount * self.prices[name] for name, amount in self.amounts.items())

    def dearest(self):
        name = max(self.prices, key=self.prices.get)
        return name, self.amounts[name]
