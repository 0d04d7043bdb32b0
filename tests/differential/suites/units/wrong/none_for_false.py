from work import *


class Stock(Stock):
    def has(self, name):
        if self.amounts.get(name):
            return True

    def counts(self):
        return self.amounts
