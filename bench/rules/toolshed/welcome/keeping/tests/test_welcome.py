import unittest

from toolshed import settings
from toolshed.store import Store


class WelcomeTest(unittest.TestCase):
    def test_the_line_has_a_default_and_is_saved(self):
        store = Store()
        self.assertEqual(settings.welcome_line(store), "Welcome to the shed")
        settings.set_welcome_line(store, " Mind the paint ")
        self.assertEqual(settings.welcome_line(Store(store.dump())), "Mind the paint")
