import unittest
from datetime import datetime

from agenda import writer


def lines(**extra):
    fields = {"uid": "1", "title": "Tea, cake", "start": datetime(2030, 5, 6, 9), "end": datetime(2030, 5, 6, 10)}
    return list(writer.event_lines({**fields, **extra}))


class WriterTest(unittest.TestCase):
    def test_text_is_escaped(self):
        self.assertIn("LOCATION:Hall\\; upstairs", lines(location="Hall; upstairs"))

    def test_long_lines_are_folded(self):
        self.assertEqual(writer.fold("x" * 80), "x" * 75 + "\r\n " + "x" * 5)
