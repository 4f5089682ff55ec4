from rebut.cli import common
from rebut.core.plain import plain
from rebut.llm.host import pending_requests
from rebut.messages import Message


def pending(style: common.FormatOption = "text") -> None:
    """List the requests that wait for the host."""
    with common.workspace() as ws:
        requests = pending_requests(ws)
    if style == "json":
        common.print_json(list(map(plain, requests)))
    elif not requests:
        common.say(Message("cli.no-requests"))
    else:
        common.say(*(Message("cli.request", id=r.id, stage=r.stage, role=r.role, brief=r.brief) for r in requests))
        common.say("", Message("host.give-each"))
