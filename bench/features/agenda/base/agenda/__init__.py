from pathlib import Path

from . import writer
from .event import Event

__all__ = ["Calendar", "Event"]


class Calendar:
    def __init__(self):
        self.events = []

    def add(self, title, start, **options):
        event = Event(title, start, **options)
        self.events.append(event)
        return event

    def dumps(self):
        return writer.document(event.fields() for event in self.events)

    def save(self, path):
        Path(path).write_bytes(self.dumps().encode())
