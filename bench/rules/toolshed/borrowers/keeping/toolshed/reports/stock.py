from .. import loans, tools


def on_the_shelf(store):
    return [f"{tool['id']} {tool['name']}" for tool in tools.every(store) if not loans.is_out(store, tool["id"])]


def on_loan(store):
    return [
        f"{loan['tool']} {tools.get(store, loan['tool'])['name']}: {loan['member']}"
        for loan in sorted(loans.every(store), key=lambda loan: loan["tool"])
    ]
