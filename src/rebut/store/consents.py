"""What the user has allowed."""

from typing import NamedTuple

from rebut.store.database import Database


class Consent(NamedTuple):
    """An empty `task`, `conversation` or `run` is not bound to one."""

    provider: str
    destination: str
    purpose: str
    task: str = ""
    conversation: str = ""
    run: str = ""


DOWNLOADS = Consent("", "", "downloads")
"""Leave to download a project's packages. It names no provider."""


class Consents:
    def __init__(self, db: Database, project: str) -> None:
        self.db, self.project = db, project

    def grant(self, consent: Consent) -> None:
        self.db.rows("REPLACE INTO consents VALUES (?, ?, ?, ?, ?, ?, ?)", self.project, *consent)

    def given(self, provider: str | None = None) -> list[Consent]:
        sql = (
            f"SELECT {', '.join(Consent._fields)} FROM consents WHERE project = ? AND provider = coalesce(?, provider)"
        )
        return [Consent(*row) for row in self.db.rows(sql, self.project, provider)]

    def revoke(self, *, everywhere: bool = False, **equal: str) -> int:
        """By `provider`, `purpose`, `task` or `run`; with none of them, all. Returns how many there were."""
        equal |= {} if everywhere else {"project": self.project}
        where = "".join(f" AND {column} = ?" for column in equal)
        return len(self.db.rows(f"DELETE FROM consents WHERE 1{where} RETURNING 1", *equal.values()))
