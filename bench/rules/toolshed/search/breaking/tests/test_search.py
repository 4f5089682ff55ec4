import unittest

from toolshed import tools
from toolshed.errors import Refused
from toolshed.store import Store


class SearchTest(unittest.TestCase):
    def test_case_does_not_matter(self):
        store = Store()
        for name in ("Tenon saw", "Drill", "bow Saw"):
            tools.add(store, name)
        self.assertEqual([tool["name"] for tool in tools.search(store, " SAW")], ["bow Saw", "Tenon saw"])
        self.assertEqual(tools.search(store, "ladder"), [])

    def test_a_blank_phrase_is_refused(self):
        with self.assertRaises(Refused):
            tools.search(Store(), "")
