from work import *

Stock.amounts, Stock.prices = {}, {}
del Stock.__init__
