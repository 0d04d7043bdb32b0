import unittest

from work import OutOfStock, Stock


class StockTest(unittest.TestCase):
    def setUp(self):
        self.stock = Stock()
        self.stock.add("tea", 3, 0.1)
        self.stock.add("jam", 1, 2.5)

    def test_counts(self):
        self.assertDictEqual(self.stock.counts(), {"tea": 3, "jam": 1})

    def test_counts_are_a_copy(self):
        self.stock.counts()["tea"] = 0
        self.assertEqual(self.stock.counts()["tea"], 3)

    def test_names(self):
        self.assertCountEqual(self.stock.names(), ["jam", "tea"])
        self.assertIn("tea", self.stock.names())

    def test_value(self):
        self.assertAlmostEqual(float(self.stock.value()), 2.8)
        self.assertGreater(self.stock.value(), 2)

    def test_has(self):
        for name, expected in [("tea", True), ("egg", False)]:
            with self.subTest(name):
                self.assertIs(self.stock.has(name), expected)

    def test_dearest(self):
        self.assertTupleEqual(self.stock.dearest(), ("jam", 1))

    def test_taking_too_much(self):
        with self.assertRaises(OutOfStock) as raised:
            self.stock.take("tea", 5)
        self.assertEqual(raised.exception.short, 2)
        self.assertRegex(str(raised.exception), "tea")

    def test_taking_all(self):
        self.assertIsNone(self.stock.take("jam", 1))
        self.assertFalse(self.stock.has("jam"))

    @unittest.skip("for a later week")
    def test_orders(self):
        self.assertEqual(self.stock.orders(), [])


class OneStockForAll(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stock = Stock()

    def test_1_adding(self):
        self.stock.add("tea", 1, 1)
        self.assertTrue(self.stock.has("tea"))

    def test_2_adding_again(self):
        self.stock.add("tea", 1, 1)
        self.assertEqual(self.stock.counts(), {"tea": 2})
