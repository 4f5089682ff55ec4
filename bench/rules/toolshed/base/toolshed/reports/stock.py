from .. import loans, tools


def on_the_shelf(store):
    return [f"{tool['id']} {tool['name']}" for tool in tools.every(store) if not loans.is_out(store, tool["id"])]
