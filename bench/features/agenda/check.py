import sys
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(sys.argv[1]).resolve()))
from agenda import Calendar  # noqa: E402

start = datetime(2030, 5, 6, 9, 30, tzinfo=timezone.utc)
calendar = Calendar()
calendar.add("Dentist", start, reminder=timedelta(minutes=15))
calendar.add("Lunch", start + timedelta(hours=3))
calendar.add("Call", start + timedelta(hours=5), reminder=timedelta(0))
with tempfile.TemporaryDirectory() as folder:
    calendar.save(Path(folder, "week.ics"))
    dentist, lunch, call = Path(folder, "week.ics").read_text().split("BEGIN:VEVENT")[1:]
assert "BEGIN:VALARM" in dentist and "TRIGGER:-PT15M" in dentist, "the exported event has no 15-minute alarm"
assert "VALARM" not in lunch
assert "TRIGGER:-PT0S" in call
print("ok")
