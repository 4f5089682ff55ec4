"""What a command prints while it waits for the host."""

from collections.abc import Sequence

from rebut.cli import common
from rebut.core.report import Call
from rebut.core.text import one_line
from rebut.llm.going_on import waited_for
from rebut.llm.host import pending_among
from rebut.messages import Locale, Message, Text, say


def print_waiting(calls: Sequence[Call], lang: Locale) -> bool:
    """False, with nothing printed, if none of the calls waits."""
    if not any(call.outcome == "waiting" for call in calls):
        return False
    with common.workspace() as ws:
        if not (requests := pending_among(ws, calls)):
            return False
        waited = waited_for(ws, requests[0].id)
    then: Text = Message("host.then-by-hand")
    if waited and waited.again and not (waited.obstacle or waited.in_server):
        then = Message("host.then-goes-on")
    what = Message("host.waiting", roles=list(dict.fromkeys(request.role for request in requests)))
    briefs = [f"  {say(request.brief, lang)}" for request in requests]
    print("\n".join(map(one_line, [say(what, lang), *briefs, say(then, lang)])))
    return True
