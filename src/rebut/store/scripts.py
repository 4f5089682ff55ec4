"""The scripts that reviewers have tried, so that an answer can name one by its id."""

import json
import time
from typing import NamedTuple

from rebut.core.plain import digest
from rebut.store.database import Database


class Tried(NamedTuple):
    language: str
    script: str
    patch: str | None = None


class Scripts:
    def __init__(self, db: Database, project: str) -> None:
        self.db, self.project = db, project

    def add(self, tried: Tried) -> str:
        name = f"run-{digest(*tried)[:8]}"
        self.db.rows("REPLACE INTO scripts VALUES (?, ?, ?, ?)", self.project, name, json.dumps(tried), time.time())
        return name

    def get(self, name: str) -> Tried | None:
        found = self.db.value("SELECT data FROM scripts WHERE project = ? AND id = ?", self.project, name.strip())
        return Tried(*json.loads(found)) if found else None

    def forget(self, before: float) -> None:
        """Findings and claims hold their own copies."""
        self.db.rows("DELETE FROM scripts WHERE project = ? AND saved < ?", self.project, before)
