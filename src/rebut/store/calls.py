"""One project's requests, and the ledger of every attempt to have them answered."""

import json
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from rebut.core.finding import HOST
from rebut.core.report import Usage
from rebut.store.database import Database


class Asked(NamedTuple):
    id: str
    provider: str
    stage: str
    role: str


class Attempt(NamedTuple):
    outcome: str
    detail: str | None
    reply: dict[str, Any] | None


class Calls:
    def __init__(self, db: Database, project: str) -> None:
        self.db, self.project = db, project

    def add(self, asked: Asked, body: dict[str, Any]) -> None:
        self.db.rows(
            "INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?, ?, ?, NULL)", self.project, *asked, json.dumps(body)
        )

    def asked(self, request: str) -> Asked | None:
        sql = "SELECT id, provider, stage, role FROM requests WHERE project = ? AND id = ?"
        return next((Asked(*row) for row in self.db.rows(sql, self.project, request)), None)

    def body(self, request: str) -> dict[str, Any]:
        sql = "SELECT body FROM requests WHERE project = ? AND id = ?"
        with self.db.decoding():
            return dict(json.loads(self.db.value(sql, self.project, request) or "{}"))

    def begin(self, request: str) -> int:
        """Written before anything is sent, so that an attempt counts even if the process dies in it."""
        sql = "INSERT INTO attempts (project, request, started, outcome) VALUES (?, ?, ?, 'interrupted') RETURNING id"
        return int(self.db.value(sql, self.project, request, time.time()))

    def end(self, attempt: int, result: Attempt, *, replay: bool, cost: float | None = None) -> float:
        """The seconds that it took."""
        reply = result.reply or {}
        seconds = self.db.value(
            "UPDATE attempts SET outcome = ?, detail = ?, reply = ?, replay = ?, input_tokens = ?, output_tokens = ?,"
            " cost = ?, seconds = max(0, ? - started) WHERE id = ? RETURNING seconds",
            *(result.outcome, json.dumps(result.detail), json.dumps(result.reply), replay),
            *(reply.get("input_tokens"), reply.get("output_tokens"), cost, time.time(), attempt),
        )
        return float(seconds or 0)

    def today(self) -> Usage:
        """In all projects, since midnight by the local clock. The host's answers are not sent by rebut."""
        midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
        sql = (
            "SELECT count(*), sum(input_tokens), sum(output_tokens), round(total(seconds), 3), round(sum(cost), 9),"
            " count(cost) FROM attempts a JOIN requests r ON (r.project, r.id) = (a.project, a.request)"
            " WHERE started >= ? AND provider != ?"
        )
        return Usage(*self.db.rows(sql, midnight, HOST)[0])

    def rest(self, key_hash: str, until: float) -> None:
        self.db.rows("REPLACE INTO resting_keys VALUES (?, ?)", key_hash, until)

    def resting_until(self, key_hash: str) -> float:
        """0 for a key that is not cooling down."""
        sql = "SELECT until FROM resting_keys WHERE hash = ? AND until > ?"
        return float(self.db.value(sql, key_hash, time.time()) or 0)

    def stored_reply(self, request: str) -> dict[str, Any] | None:
        sql = "SELECT reply FROM attempts WHERE project = ? AND request = ? AND replay ORDER BY id"
        found = self.db.value(sql, self.project, request)
        with self.db.decoding():
            return dict(json.loads(found)) if found else None

    def attempts(self, request: str) -> list[Attempt]:
        sql = "SELECT outcome, detail, reply FROM attempts WHERE project = ? AND request = ? ORDER BY id"
        return [
            Attempt(outcome, json.loads(detail or "null"), json.loads(reply or "null"))
            for outcome, detail, reply in self.db.rows(sql, self.project, request)
        ]

    def sizes(self, request: str) -> list[tuple[float, int | None, int, float | None]]:
        """For each attempt that got a reply: its start, its tokens if they are known, its characters and its cost."""
        sql = (
            "SELECT started, input_tokens + output_tokens, length(body) + length(reply), cost FROM attempts a"
            " JOIN requests r ON (r.project, r.id) = (a.project, a.request)"
            " WHERE a.project = ? AND request = ? AND reply != 'null'"
        )
        return self.db.rows(sql, self.project, request)

    def retire(self, requests: Iterable[str]) -> None:
        """Their replies stay in the ledger and are no longer replayed."""
        for request in requests:
            self.db.rows("UPDATE attempts SET replay = 0 WHERE project = ? AND request = ?", self.project, request)

    def set_awaited(self, thread: str, requests: Iterable[str]) -> None:
        """What a line of work now waits for from the host. Requests about its earlier trees drop out."""
        with self.db.transaction():
            key = json.dumps(thread)
            self.db.rows(
                "UPDATE requests SET awaited_by = NULL WHERE project = ? AND awaited_by = ?", self.project, key
            )
            for request in requests:
                sql = "UPDATE requests SET awaited_by = ? WHERE project = ? AND id = ?"
                self.db.rows(sql, key, self.project, request)

    def awaited_by(self, request: str) -> str | None:
        """The line of work that waits for the request, or that has not gone on since it was answered."""
        key = self.db.value("SELECT awaited_by FROM requests WHERE project = ? AND id = ?", self.project, request)
        return None if key is None else str(json.loads(key))

    def awaited(self, thread: str | None = None) -> list[Asked]:
        sql = (
            "SELECT id, provider, stage, role FROM requests WHERE project = ? AND awaited_by = coalesce(?, awaited_by)"
        )
        rows = self.db.rows(f"{sql} ORDER BY rowid", self.project, thread and json.dumps(thread))
        return [Asked(*row) for row in rows if not self.stored_reply(row[0])]
