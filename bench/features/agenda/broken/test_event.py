import unittest
from datetime import datetime, timedelta, timezone

from agenda import Calendar, Event

START = datetime(2030, 5, 6, 9, 30, tzinfo=timezone(timedelta(hours=2)))


class EventTest(unittest.TestCase):
    def test_times_are_exported_in_utc(self):
        calendar = Calendar()
        calendar.add("Dentist", START)
        self.assertIn("DTSTART:20300506T073000Z\r\nDTEND:20300506T083000Z", calendar.dumps())

    def test_start_needs_a_time_zone(self):
        with self.assertRaises(ValueError):
            Event("Dentist", datetime(2030, 5, 6))

    def test_reminder_is_given_in_seconds(self):
        self.assertIn(900, Event("Dentist", START, reminder=timedelta(minutes=15)).fields().values())

    def test_reminder_must_not_be_negative(self):
        with self.assertRaises(ValueError):
            Event("Dentist", START, reminder=timedelta(minutes=-5))
