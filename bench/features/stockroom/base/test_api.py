import unittest

import api
import store


class ApiTest(unittest.TestCase):
    def setUp(self):
        self.db = store.connect(":memory:")
        self.addCleanup(self.db.close)
        self.post("/deliveries", sku="bolt", location="attic", quantity=10)

    def post(self, path, **body):
        return api.handle(self.db, "POST", path, body)[0]

    def stock(self):
        return api.handle(self.db, "GET", "/stock/bolt")[1]

    def test_deliveries_add_up(self):
        self.assertEqual(self.post("/deliveries", sku="bolt", location="attic", quantity=5), 201)
        self.assertEqual(self.stock(), {"attic": 15})

    def test_bad_quantity(self):
        self.assertEqual(self.post("/deliveries", sku="bolt", location="attic", quantity=-1), 400)
