import unittest

from toolshed import journal, loans, settings, tools
from toolshed.errors import Refused
from toolshed.reports import stock
from toolshed.store import Store


class DeskTest(unittest.TestCase):
    def test_a_tool_goes_out_and_comes_back(self):
        store = Store()
        saw = tools.add(store, " Bow  saw ")
        loans.lend(store, saw, "Member A")
        self.assertEqual(stock.on_the_shelf(store), [])
        with self.assertRaises(Refused):
            loans.lend(store, saw, "Member B")
        loans.take_back(store, saw)
        self.assertEqual(stock.on_the_shelf(store), ["1 Bow saw"])
        self.assertEqual(len(journal.entries(store)), 3)

    def test_opening_hours_are_saved(self):
        store = Store()
        settings.set_opening_hours(store, "Sundays")
        self.assertEqual(settings.opening_hours(Store(store.dump())), "Sundays")
