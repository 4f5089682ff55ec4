"""The tools that look at what is stored, and the tools of a request that waits."""

from typing import Any

from pydantic import Field

from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.text import to_json
from rebut.gate import check
from rebut.llm.host import pending_requests
from rebut.llm.tools import ToolError, named
from rebut.mcp.tool import Outcome, Tool, ToolContext
from rebut.report.data import finding_data, report_data
from rebut.review import records, status
from rebut.review.request_tools import tools_of


class Status(Tool):
    """Say whether a review is running, what is missing, and who acts next. Steps for a `person` are not yours."""

    name, read_only = "status", True

    def call(self, context: ToolContext) -> Outcome:
        return Outcome(plain(status.status(context.ws, running=context.reviewing)[0]))


class Show(Tool):
    """The last report, one finding with its proof, one claim, or the reviewers' own words."""

    name, read_only = "show", True
    id: str | None = Field(None, description="A finding (F-001), a claim (C1) or a review.")
    raw: bool = Field(False, description="The models' replies, as received.")

    def call(self, context: ToolContext) -> Outcome:
        ws = context.ws
        if self.id and self.id.upper().startswith("F-"):
            return Outcome(finding_data(ws.reviews.finding(self.id)[0]))
        if self.id and records.is_claim_id(self.id):
            return Outcome(plain(records.claim_named(records.shown_round(ws), self.id)))
        current = records.shown_round(ws, self.id)
        if self.raw:
            return Outcome([plain(reply) for reply in records.raw_replies(ws, current)])
        return Outcome(report_data(status.carried_report(ws, current)))


class Gate(Tool):
    """The verdict for the files as they now are. It never asks a model."""

    name, read_only = "gate", True
    base: str | None = Field(None, description="Where the work starts from.")
    rev: str | None = Field(None, description="Judge this commit, not the work tree.")

    def call(self, context: ToolContext) -> Outcome:
        return Outcome(report_data(check.gate(context.ws, self.base, self.rev)))


class Pending(Tool):
    """List the requests that wait for `host`. Give each `brief` to a new subagent that sees nothing of this
    conversation. It hands in its own answer. Never answer one yourself."""

    name, read_only = "pending", True

    def call(self, context: ToolContext) -> Outcome:
        return Outcome([plain(request) for request in pending_requests(context.ws)])


class Use(Tool):
    """For the subagent that answers a request: call a tool that its prompt lists, on that request's frozen trees."""

    name, slow, read_only = "tool", True, True
    id: str = Field(description="The request's `id`.")
    tool: str = Field(description="Such as try, log, blame or dependency.")
    arguments: dict[str, Any] = Field({}, description="By name. `script` and `patch` are text, not files.")

    def call(self, context: ToolContext) -> Outcome:
        try:
            said = named(tools_of(context.ws, self.id), self.tool).call(to_json(self.arguments))
        except ToolError as error:
            raise UserError(str(error)) from None
        return Outcome({"output": said})
