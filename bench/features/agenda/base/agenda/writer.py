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


def event_lines(fields):
    yield "BEGIN:VEVENT"
    yield f"UID:{fields['uid']}"
    yield f"DTSTAMP:{datetime.now(timezone.utc):{STAMP}}"
    yield f"DTSTART:{fields['start']:{STAMP}}"
    yield f"DTEND:{fields['end']:{STAMP}}"
    yield f"SUMMARY:{fields['title'].translate(ESCAPES)}"
    if location := fields.get("location"):
        yield f"LOCATION:{location.translate(ESCAPES)}"
    yield "END:VEVENT"


def document(events):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//agenda//EN"]
    for fields in events:
        lines.extend(event_lines(fields))
    lines.append("END:VCALENDAR")
    return "".join(f"{fold(line)}\r\n" for line in lines)
