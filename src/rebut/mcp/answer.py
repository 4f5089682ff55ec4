"""The tool that takes the host's reply, and goes on with the call that waited for it."""

import shlex
from dataclasses import replace
from typing import Any

from pydantic import Field

from rebut.core.errors import UserError
from rebut.core.text import to_json
from rebut.llm.going_on import WentOn, go_on, held_back, stopped, waited_for
from rebut.llm.host import answer_request
from rebut.mcp.review import Review, Rule
from rebut.mcp.tool import Outcome, Tool, ToolContext
from rebut.mcp.views import Delegate, Discuss

_WAITING: tuple[type[Tool], ...] = Review, Rule, Discuss, Delegate


class Answer(Tool):
    """For the subagent that answers a request: check and store its reply. The last one goes on with the call that
    waited, and has that call's `result`; else `note` says why not. After a time-out, make the same call again."""

    name, slow = "answer", True
    id: str = Field(description="The request's `id`.")
    reply: str | dict[str, Any] = Field(description="The reply, unchanged.")

    def call(self, context: ToolContext) -> Outcome:
        ws = context.ws
        stored = answer_request(ws, self.id, self.reply if isinstance(self.reply, str) else to_json(self.reply))
        waited = waited_for(ws, self.id)
        if went := held_back(waited, stored):
            return Outcome(went.data(self.id, stored))
        assert waited
        if waited.call is None or waited.folder != str(ws.repo.cwd):
            return Outcome(go_on(waited, "json").data(self.id, stored))
        # In this process, which has the connection's consents and can ask the user for more.
        verb = shlex.split(waited.again)[1]
        tool = next(each for each in _WAITING if each.name == verb).parse(waited.call)
        try:
            outcome = tool.call(replace(context, files=tool.read(ws), expected=waited.subject))
        except UserError as error:
            return Outcome(stopped(waited, error.text).data(self.id, stored))
        return replace(outcome, data=WentOn().data(self.id, stored) | {"result": outcome.data})
