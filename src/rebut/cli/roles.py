from typing import Annotated, Literal

import typer

from rebut.cli import common
from rebut.cli.locale import in_locale
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.text import one_line
from rebut.messages import Message, Text, sentences
from rebut.project.workspace import load_roster
from rebut.roles.role import when_asked
from rebut.roles.roster import Roster

Action = Literal["list", "show", "add", "remove"]


def roles(
    action: Annotated[Action, typer.Argument(help="`show ID` prints a file that `add FILE` takes.")] = "list",
    name: Annotated[str | None, typer.Argument(metavar="[ID|FILE]", help="A role, or for `add` its file.")] = None,
    style: common.FormatOption = "text",
) -> None:
    """List the roles, print one, or add or remove your own."""
    roster = load_roster()
    if action == "list":
        _list(roster, style)
        return
    if not name:
        raise UserError(Message("role.needs-file") if action == "add" else Message("role.needs-id", action=action))
    earlier = set(roster.own)
    role = roster.save(common.text_from(name), name) if action == "add" else roster[name]
    if action == "remove":
        roster.remove(name)
    if style == "json":
        common.print_json(plain(role))
    elif action == "show":
        common.say(role.source.rstrip())
    elif action == "remove":
        common.say(Message("role.removed", id=role.id))
    else:
        said: list[Text] = [Message("role.saved", id=role.id, file=roster.files[role.id])]
        said += [Message("role.replaced")] * (role.id in earlier)
        common.say(sentences([*said, when_asked(role)]))


def _list(roster: Roster, style: common.Format) -> None:
    if style == "json":
        common.print_json([plain(roster[name]) | {"own": name in roster.own} for name in roster.ids])
        return
    width = max(map(len, roster.ids))
    for name in roster.ids:
        role = roster[name]
        traits = [
            role.tier,
            role.access,
            *(role.tools or ()),
            *role.paths,
            *in_locale([Message("role.yours")] * (name in roster.own)),
        ]
        common.say(one_line(f"{name:<{width}}  {role.title} ({', '.join(traits)})"))
    common.say("", Message("role.folder", folder=roster.folder))
