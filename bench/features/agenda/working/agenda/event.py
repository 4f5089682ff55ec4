import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone


@dataclass(frozen=True)
class Event:
    title: str
    start: datetime
    duration: timedelta = timedelta(hours=1)
    location: str = ""
    uid: str = field(default_factory=lambda: str(uuid.uuid4()))
    reminder: timedelta | None = None

    def __post_init__(self):
        if self.start.utcoffset() is None:
            raise ValueError("start needs a time zone")
        if self.duration <= timedelta(0):
            raise ValueError("duration must be positive")
        if self.reminder is not None and self.reminder < timedelta(0):
            raise ValueError("reminder must not be negative")

    def fields(self):
        """The event as plain values, with times in UTC."""
        start = self.start.astimezone(timezone.utc)
        values = {"uid": self.uid, "title": self.title, "start": start, "end": start + self.duration}
        if self.location:
            values["location"] = self.location
        if self.reminder is not None:
            values["reminder_sec"] = int(self.reminder.total_seconds())
        return values
