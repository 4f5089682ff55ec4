"""A request for the host as one text, which tells an agent all that it has to do."""

from typing import Any

from rebut.core.text import to_json
from rebut.roles.prompts import frame

_FOLDERS = ("base_dir", "head_dir", "pictures_dir")


def instructions(request: dict[str, Any], answer_command: str) -> str:
    """`request` holds the fields of its JSON file. How to answer comes first, as a viewer may show only the start."""
    places = [f"- `{name}`: {request[name]}" for name in _FOLDERS if name in request]
    parts = [frame("host"), "\n".join([f"- `id`: {request['id']}", *places])]
    if command := request.get("tools_command"):
        parts += [frame("host-tools"), f"    {command}"]
    parts += [frame("host-answer").replace("$COMMAND", answer_command)]
    parts += ["# Who you are", request["system"], "# Your task", request["prompt"]]
    for name, indent in (("findings", 1), ("schema", None)):
        if request.get(name) is not None:
            parts += [f"# The request's `{name}`", to_json(request[name], indent=indent)]
    return "\n\n".join([*parts, "This is the end of the request. Hand in your reply as its start says.\n"])
