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

    def test_alarm_is_inside_the_event(self):
        alarm = ["BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:Tea\\, cake", "TRIGGER:-PT15M", "END:VALARM"]
        self.assertEqual(lines(reminder_sec=900)[-6:], [*alarm, "END:VEVENT"])

    def test_no_alarm_by_default(self):
        self.assertNotIn("BEGIN:VALARM", lines())

    def test_durations(self):
        self.assertEqual([writer.duration(n) for n in (0, 90, 7200, 86400)], ["PT0S", "PT90S", "PT2H", "P1D"])
