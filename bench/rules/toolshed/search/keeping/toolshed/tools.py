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


def search(store, phrase):
    """The tools whose name holds the phrase, in any case, sorted by name."""
    wanted = text.fold(text.clean(phrase))
    found = [tool for tool in every(store) if wanted in text.fold(tool["name"])]
    return sorted(found, key=lambda tool: tool["name"].casefold())
