"""One project's rounds, findings and passes."""

import json
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from rebut.core.approval import Approval
from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.plain import build, digest, stored
from rebut.core.report import Waiver
from rebut.core.rounds import ASIDE, Round
from rebut.messages import Message
from rebut.store.database import Database

T = TypeVar("T")


class Reviews:
    def __init__(self, db: Database, project: str) -> None:
        self.db, self.project = db, project

    def pin(self, commit: Callable[[], str]) -> str:
        """The commit that was pinned first; this one if there was none."""
        select = "SELECT commit_id FROM pins WHERE project = ?"
        if (pinned := self.db.value(select, self.project)) is None:
            self.db.rows("INSERT OR IGNORE INTO pins VALUES (?, ?)", self.project, commit())
            pinned = self.db.value(select, self.project)
        return str(pinned)

    def rounds(self, *, limit: int = -1, **equal: str) -> list[Round]:
        """By `id`, `thread`, `review` or `head`; the one last worked on comes first."""
        where = "".join(f" AND {column} = ?" for column in equal) or f" AND thread NOT LIKE '{ASIDE}%'"
        sql = f"SELECT data FROM rounds WHERE project = ?{where} ORDER BY touched DESC LIMIT ?"
        return self._load(Round, self.db.rows(sql, self.project, *equal.values(), limit))

    def all_rounds(self) -> list[Round]:
        """With the rounds that reviewed a fix, which `rounds()` leaves out."""
        return self.rounds(project=self.project)

    def last_round(self, **equal: str) -> Round | None:
        return next(iter(self.rounds(limit=1, **equal)), None)

    def last_thread(self) -> list[str]:
        """Empty before the first review."""
        sql = "SELECT thread FROM rounds WHERE project = ? AND thread NOT LIKE ? ORDER BY touched DESC LIMIT 1"
        return [row[0] for row in self.db.rows(sql, self.project, f"{ASIDE}%")]

    def halted(self) -> list[Round]:
        sql = "SELECT data FROM rounds INDEXED BY halted_rounds WHERE project = ? AND json_extract(data, '$.halted')"
        return self._load(Round, self.db.rows(sql, self.project))

    def save_round(self, current: Round) -> None:
        self.db.rows(
            "REPLACE INTO rounds VALUES (?, ?, ?, ?, ?, (SELECT coalesce(max(touched), 0) + 1 FROM rounds), ?, ?)",
            *(self.project, current.id, current.thread, current.review, current.head, _dump(current), time.time()),
        )

    def amend_round(self, current: Round) -> None:
        """Unlike `save_round`, this does not make it the one last worked on."""
        sql = "UPDATE rounds SET data = ? WHERE project = ? AND id = ?"
        self.db.rows(sql, _dump(current), self.project, current.id)

    def times(self) -> dict[str, float]:
        """By id, when each round was last worked on."""
        return dict(self.db.rows("SELECT id, saved FROM rounds WHERE project = ?", self.project))

    def findings(self, scope: str, down_to: str = "P3") -> list[Finding]:
        sql = "SELECT data FROM findings WHERE project = ? AND scope = ? AND severity <= ? ORDER BY number"
        return self._load(Finding, self.db.rows(sql, self.project, scope, down_to))

    def finding(self, name: str) -> tuple[Finding, str]:
        """The finding with this id, and its scope."""
        sql = "SELECT data, scope FROM findings WHERE project = ? AND number = ?"
        rows = self.db.rows(sql, self.project, name.upper().removeprefix("F-"))
        if not rows:
            raise UserError(Message("store.unknown-finding", name=name))
        return self._load(Finding, rows)[0], rows[0][1]

    def last_finding_number(self) -> int:
        return int(self.db.value("SELECT max(number) FROM findings WHERE project = ?", self.project) or 0)

    def save_findings(self, scope: str, findings: Iterable[Finding]) -> None:
        with self.db.transaction():
            for finding in findings:
                values = self.project, int(finding.id[2:]), scope, finding.severity, _dump(finding)
                self.db.rows("REPLACE INTO findings VALUES (?, ?, ?, ?, ?)", *values)

    def waived(self, scope: str) -> list[Finding]:
        sql = "SELECT data FROM findings WHERE project = ? AND scope = ? AND json_extract(data, '$.status') = 'waived'"
        return self._load(Finding, self.db.rows(sql, self.project, scope))

    def waivers(self) -> list[Waiver]:
        """The waivers of paths. That of a finding is stored in the finding."""
        return self._load(Waiver, self.db.rows("SELECT data FROM waivers WHERE project = ?", self.project))

    def save_waiver(self, waiver: Waiver) -> None:
        self.db.rows("INSERT INTO waivers VALUES (?, ?)", self.project, _dump(waiver))

    def approvals(self, policy: str) -> list[Approval]:
        """The newest comes first."""
        sql = "SELECT data FROM approvals WHERE project = ? AND policy = ? ORDER BY rowid DESC"
        return self._load(Approval, self.db.rows(sql, self.project, policy))

    def has_other_approvals(self, policy: str, head: str) -> bool:
        sql = "SELECT 1 FROM approvals WHERE project = ? AND policy != ? AND json_extract(data, '$.head') = ?"
        return bool(self.db.value(sql, self.project, policy, head))

    def contents(self, policy: str, approval: Approval) -> dict[str, str]:
        sql = "SELECT contents FROM approvals WHERE project = ? AND id = ?"
        return dict(json.loads(self.db.value(sql, self.project, _approval_id(policy, approval)) or "{}"))

    def save_approval(self, policy: str, approval: Approval, contents: dict[str, str]) -> None:
        values = self.project, _approval_id(policy, approval), policy, _dump(approval), json.dumps(contents)
        self.db.rows("REPLACE INTO approvals VALUES (?, ?, ?, ?, ?)", *values)

    def _load(self, kind: type[T], rows: list[Any]) -> list[T]:
        with self.db.decoding():
            return [build(kind, json.loads(row[0])) for row in rows]


def _dump(record: object) -> str:
    return json.dumps(stored(record))


def _approval_id(policy: str, approval: Approval) -> str:
    what = approval.base, approval.head, approval.level, approval.passed
    return digest(policy, *what, approval.thread, approval.reviewers, approval.by_host)
