from . import journal, text
from .errors import Refused


def every(store):
    return store.values("tool/")


def get(store, tool_id):
    tool = store.get(f"tool/{tool_id}")
    if tool is None:
        raise Refused("no-such-tool", f"We have no tool {tool_id}.")
    return tool


def add(store, name):
    tool = {"id": len(every(store)) + 1, "name": text.clean(name)}
    store.put(f"tool/{tool['id']}", tool)
    journal.record(store, "added", tool["id"])
    return tool["id"]


def rename(store, tool_id, name):
    tool = get(store, tool_id)
    tool["name"] = text.clean(name)
    store.put(f"tool/{tool['id']}", tool)
    journal.record(store, "renamed", tool["id"])
