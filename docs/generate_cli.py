"""Print the CLI reference. `make docs` writes it to reference/cli.md, and a test checks that it is current."""

from collections import Counter
from typing import Literal, get_args, get_origin

import typer.main

from rebut.cli.app import build_app

SHARED_BY = 3
INTRODUCTION = """\
`rebut COMMAND --help` prints the same facts for one command, and `rebut --version` prints the version. `make docs`
generates this page from the code.

## Shared options

These options mean the same in every command that lists them as shared.
"""


def reference():
    root = typer.main.get_command(build_app([]))
    commands = dict(verbs(root))
    shared = shared_entries(commands.values())
    elsewhere = {entry(each) for name, command in commands.items() if "batch" not in name for each in shown(command)}
    lines = ["# The command line", "", root.help.strip(), "", INTRODUCTION]
    lines += [
        *(text for text in shared.values() if text in elsewhere),
        "",
        "Only the `batch` commands share these:",
        "",
    ]
    lines += [*(text for text in shared.values() if text not in elsewhere), ""]
    for name, command in commands.items():
        lines += section(name, command, shared)
    return "\n".join(lines)


def verbs(group, prefix=""):
    for name, command in group.commands.items():
        yield prefix + name, command
        if hasattr(command, "commands"):
            yield from verbs(command, f"{name} ")


def shown(command):
    return [parameter for parameter in command.params if not parameter.hidden]


def shared_entries(commands):
    """By option. Of two meanings only the more common is shared, so that the name alone is enough."""
    options = [each for command in commands for each in shown(command) if each.param_type_name == "option"]
    shared = {}
    for (name, text), count in Counter((option.opts[0], entry(option)) for option in options).most_common():
        if count >= SHARED_BY:
            shared.setdefault(name, text)
    return dict(sorted(shared.items()))


def section(name, command, shared):
    named = [each for each in shown(command) if shared.get(each.opts[0]) == entry(each)]
    own = [entry(each) for each in shown(command) if each not in named]
    lines = [f"## rebut {name}", "", command.help.strip(), ""]
    if own:
        lines += [*own, ""]
    if named:
        lines += ["Shared: " + ", ".join(f"`{option.opts[0]}`" for option in named) + ".", ""]
    return lines


def entry(parameter):
    kind = parameter.type_descriptor.annotation
    choices = get_args(kind) if get_origin(kind) is Literal else []
    value = "|".join(choices) or parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return f"- `{value}`: {parameter.help}"
    names = [*parameter.opts, *parameter.secondary_opts]
    usage = ", ".join(f"`{name}`" if parameter.is_flag else f"`{name} {value}`" for name in names)
    return f"- {usage}: {parameter.help}{' Can be repeated.' * parameter.multiple}"


if __name__ == "__main__":
    print(reference(), end="")
