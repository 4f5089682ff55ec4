"""Print the CLI reference. `make docs` writes it to reference/cli.md, and a test checks that it is current."""

from typing import Literal, get_args, get_origin

import typer.main

from rebut.cli.app import build_app


def reference():
    root = typer.main.get_command(build_app([]))
    lines = ["# The command line", "", "Generated from the code by `make docs`.", "", root.help.strip(), ""]
    for name, command in verbs(root):
        shown = [parameter for parameter in command.params if not parameter.hidden]
        lines += [f"## rebut {name}", "", command.help.strip(), ""]
        if shown:
            lines += ["| Option | Meaning |", "|---|---|", *map(row, shown), ""]
    return "\n".join(lines)


def verbs(group, prefix=""):
    for name, command in group.commands.items():
        yield prefix + name, command
        if hasattr(command, "commands"):
            yield from verbs(command, f"{name} ")


def row(parameter):
    kind = parameter.type_descriptor.annotation
    choices = get_args(kind) if get_origin(kind) is Literal else []
    value = ("|".join(choices) or parameter.metavar or parameter.name.upper()).replace("|", "\\|")
    if parameter.param_type_name == "argument":
        return f"| `{value}` | {parameter.help} |"
    usage = parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {value}"
    return f"| `{usage}` | {parameter.help}{' Can be repeated.' * parameter.multiple} |"


if __name__ == "__main__":
    print(reference(), end="")
