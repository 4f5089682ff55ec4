import unittest

from toolshed import loans, tools
from toolshed.reports import stock
from toolshed.store import Store


class BorrowersTest(unittest.TestCase):
    def test_only_tools_that_are_out_are_listed(self):
        store = Store()
        drill, _, rake = (tools.add(store, name) for name in ("Drill", "Saw", "Rake"))
        self.assertEqual(stock.on_loan(store), [])
        loans.lend(store, rake, "Member A")
        loans.lend(store, drill, "Member B")
        self.assertEqual(stock.on_loan(store), ["1 Drill: Member B", "3 Rake: Member A"])
