import unittest

from toolshed import tools
from toolshed.errors import Refused
from toolshed.store import Store


class RenameTest(unittest.TestCase):
    def test_a_name_is_replaced_but_never_by_a_blank(self):
        store = Store()
        drill = tools.add(store, "Dril")
        tools.rename(store, drill, " Drill ")
        with self.assertRaises(Refused):
            tools.rename(store, drill, " ")
        self.assertEqual(tools.every(store), [{"id": drill, "name": "Drill"}])
