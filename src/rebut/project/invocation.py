"""The command that is being run, as far as another process needs it to go on once the host has answered."""

from dataclasses import field
from typing import Any

from rebut.core.errors import UserError
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.git.target import Document, Target
from rebut.messages import Message

CONVERSATION_VARIABLES = ["REBUT_CONVERSATION", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"]
"""Codex and Claude Code name the conversation to each command that they run."""
GOES_ON_VARIABLE = "REBUT_GOES_ON_WITH"
"""Set by an answer: the words and the subject of the run that waited, as JSON."""


@dataclass
class Invocation:
    words: list[str]
    """Those after `rebut`."""
    documents: list[Document] = field(default_factory=list)
    """The files and the standard input that it has read."""
    expected: str = ""
    """Where an answer has started it: the `subject` of the run that waited."""
    call: dict[str, Any] | None = None
    """The arguments, where it is a call of an MCP tool."""
    subject: str = ""
    """Stands for the trees and the line of work that it is about."""

    def hold_to(self, target: Target) -> None:
        """The first target is the subject. What an answer has started must not turn to other content."""
        self.subject = self.subject or digest(target.thread, target.shared, target.base, target.head)
        if self.expected not in ("", self.subject):
            raise UserError(Message("host.moved"))
