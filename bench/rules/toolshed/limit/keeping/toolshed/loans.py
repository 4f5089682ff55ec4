from . import journal, text, tools
from .errors import Refused

LOAN_LIMIT = 3


def is_out(store, tool_id):
    return store.get(f"loan/{tool_id}") is not None


def lend(store, tool_id, member):
    tool, member = tools.get(store, tool_id), text.clean(member)
    if is_out(store, tool["id"]):
        raise Refused("already-out", f"{tool['name']} is already out.")
    held = sum(text.fold(loan["member"]) == text.fold(member) for loan in store.values("loan/"))
    if held >= LOAN_LIMIT:
        raise Refused("too-many", f"{member} already has {held} tools out.")
    store.put(f"loan/{tool['id']}", {"tool": tool["id"], "member": member})
    journal.record(store, "lent", tool["id"])


def take_back(store, tool_id):
    tool = tools.get(store, tool_id)
    if not is_out(store, tool["id"]):
        raise Refused("not-out", f"{tool['name']} is not out.")
    store.delete(f"loan/{tool['id']}")
    journal.record(store, "returned", tool["id"])
