def entries(store):
    return store.get("journal", [])


def record(store, action, tool_id):
    store.put("journal", [*entries(store), {"action": action, "tool": tool_id}])
