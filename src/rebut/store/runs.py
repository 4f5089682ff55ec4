"""One project's sandbox runs, by the hash of what was run."""

import json
import time

from rebut.core.plain import build, stored
from rebut.core.run import Run
from rebut.store.database import Database

_FORGET_TIMEOUT = "DELETE FROM runs WHERE project = ? AND id = ? AND json_extract(data, '$.outcome') = 'timeout'"


class Runs:
    def __init__(self, db: Database, project: str) -> None:
        self.db, self.project = db, project
        self.used: set[str] = set()
        """The keys that were looked up, for a round to name its runs."""
        self.retry = False
        """A run that timed out before is made once more."""

    def stored(self, key: str) -> Run | None:
        if self.retry and key not in self.used:
            self.db.rows(_FORGET_TIMEOUT, self.project, key)
        self.used.add(key)
        found = self.db.value("SELECT data FROM runs WHERE project = ? AND id = ?", self.project, key)
        return build(Run, json.loads(found)) if found else None

    def has(self, key: str) -> bool:
        return bool(self.db.value("SELECT 1 FROM runs WHERE project = ? AND id = ?", self.project, key))

    def add(self, key: str, run: Run) -> Run:
        """The first to be stored stands, so that all who quote a run quote the same."""
        values = self.project, key, json.dumps(stored(run)), time.time()
        self.db.rows("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)", *values)
        return self.stored(key) or run
