import unittest

from toolshed import loans, tools
from toolshed.errors import Refused
from toolshed.store import Store


class LimitTest(unittest.TestCase):
    def test_a_fourth_tool_waits_for_a_return(self):
        store = Store()
        *taken, rake = (tools.add(store, name) for name in ("Drill", "Saw", "Axe", "Rake"))
        for tool in taken:
            loans.lend(store, tool, "Member A")
        with self.assertRaises(Refused) as caught:
            loans.lend(store, rake, "member a")
        self.assertEqual(caught.exception.code, "too-many")
        loans.take_back(store, taken[0])
        loans.lend(store, rake, "Member A")
        self.assertTrue(loans.is_out(store, rake))
