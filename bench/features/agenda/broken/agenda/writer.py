from datetime import datetime, timezone

STAMP = "%Y%m%dT%H%M%SZ"
ESCAPES = str.maketrans({"\\": "\\\\", ";": "\\;", ",": "\\,", "\n": "\\n", "\r": ""})


def fold(line):
    """Break a line into parts of at most 75 bytes."""
    parts = [""]
    for char in line:
        if len((parts[-1] + char).encode()) > 75:
            parts.append(" ")
        parts[-1] += char
    return "\r\n".join(parts)


def duration(seconds):
    """A number of seconds in the largest iCalendar unit that holds it exactly."""
    for size, form in ((86400, "P{}D"), (3600, "PT{}H"), (60, "PT{}M")):
        if seconds and seconds % size == 0:
            return form.format(seconds // size)
    return f"PT{seconds}S"


def alarm_lines(title, seconds):
    yield "BEGIN:VALARM"
    yield "ACTION:DISPLAY"
    yield f"DESCRIPTION:{title.translate(ESCAPES)}"
    yield f"TRIGGER:-{duration(seconds)}"
    yield "END:VALARM"


def event_lines(fields):
    yield "BEGIN:VEVENT"
    yield f"UID:{fields['uid']}"
    yield f"DTSTAMP:{datetime.now(timezone.utc):{STAMP}}"
    yield f"DTSTART:{fields['start']:{STAMP}}"
    yield f"DTEND:{fields['end']:{STAMP}}"
    yield f"SUMMARY:{fields['title'].translate(ESCAPES)}"
    if location := fields.get("location"):
        yield f"LOCATION:{location.translate(ESCAPES)}"
    if (seconds := fields.get("reminder_sec")) is not None:
        yield from alarm_lines(fields["title"], seconds)
    yield "END:VEVENT"


def document(events):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//agenda//EN"]
    for fields in events:
        lines.extend(event_lines(fields))
    lines.append("END:VCALENDAR")
    return "".join(f"{fold(line)}\r\n" for line in lines)
