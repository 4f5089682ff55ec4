"""One project's records by age, and their removal."""

from collections.abc import Iterable

from rebut.store.database import Database


class Ageing:
    def __init__(self, db: Database, project: str, before: float) -> None:
        self.db, self.project, self.before = db, project, before

    def reviews(self) -> set[str]:
        return self._old("SELECT review FROM rounds WHERE project = ? GROUP BY review HAVING max(saved) < ?")

    def requests(self) -> set[str]:
        return self._old(
            "SELECT id FROM requests r WHERE project = ? AND NOT EXISTS"
            " (SELECT 1 FROM attempts a WHERE (a.project, a.request) = (r.project, r.id) AND started >= ?)"
        )

    def runs(self) -> set[str]:
        return self._old("SELECT id FROM runs WHERE project = ? AND saved < ?")

    def awaited(self) -> set[str]:
        """A request that the host has answered stays among these until its command is run again."""
        sql = "SELECT id FROM requests WHERE project = ? AND awaited_by NOT NULL"
        return {row[0] for row in self.db.rows(sql, self.project)}

    def findings(self) -> list[str]:
        """Of any age, as stored."""
        return [row[0] for row in self.db.rows("SELECT data FROM findings WHERE project = ?", self.project)]

    def with_pictures(self, requests: set[str], runs: set[str]) -> list[str]:
        """The other requests and runs that mention a screenshot, as stored."""
        sql = "SELECT id, {0} FROM {1} WHERE project = ? AND instr({0}, '[screenshot ')"
        tables = ("body", "requests", requests), ("data", "runs", runs)
        rows = ((row, gone) for *names, gone in tables for row in self.db.rows(sql.format(*names), self.project))
        return [row[1] for row, gone in rows if row[0] not in gone]

    def remove(self, reviews: Iterable[str], requests: Iterable[str], runs: Iterable[str], *, dry_run: bool) -> int:
        """About the bytes that they took."""
        size = 0
        for table, key, text, names in (
            ("rounds", "review", "data", reviews),
            ("attempts", "request", "reply", requests),
            ("requests", "id", "body", requests),
            ("runs", "id", "data", runs),
        ):
            where = f"FROM {table} WHERE project = ? AND {key} = ?"
            sql = f"SELECT length({text}) {where}" if dry_run else f"DELETE {where} RETURNING length({text})"
            size += sum(row[0] or 0 for name in names for row in self.db.rows(sql, self.project, name))
        return size

    def _old(self, sql: str) -> set[str]:
        return {row[0] for row in self.db.rows(sql, self.project, self.before)}
