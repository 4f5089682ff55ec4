"""Tools on a command line: how it starts, how a reviewer is told of it, and how its words are read."""

import json
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from rebut.llm.tools import Tool, ToolError
from rebut.project.workspace import Workspace

FILES = ("script", "patch")
"""The parameters whose text comes from a file."""


def tools_file(ws: Workspace, request: str) -> Path:
    return ws.repo.folder / "requests" / f"{request}.tools"


def own_command(*words: str) -> list[str]:
    """Starts this very rebut. Neither the caller's folder nor its variables can put other modules in its way."""
    source = Path(__file__).resolve().parents[2]
    if source != Path(sysconfig.get_path("purelib")).resolve():
        start = f"import sys; sys.path.insert(0, {json.dumps(str(source))}); import rebut.__main__ as m; m.run()"
        return [sys.executable, "-EP", "-c", start, *words]
    return [sys.executable, "-EP", "-m", "rebut", *words]


def command_line(file: Path, verb: str = "tool") -> str:
    words = own_command(verb, str(file))
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def usage(tools: Sequence[Tool]) -> str:
    def line(tool: Tool) -> str:
        names = {name: f"{name.upper()}_FILE" if name in FILES else name.upper() for name in tool.kinds}
        words = [names[name] if name in tool.required else f"[--{name} {names[name]}]" for name in names]
        return f"- `{' '.join([tool.name, *words])}`: {tool.description}"

    has_files = any(name in FILES for tool in tools for name in tool.kinds)
    return "\n".join([*map(line, tools), *["A file named `-` is standard input."] * has_files])


def arguments_in(tool: Tool, words: Sequence[str]) -> dict[str, str | int]:
    """Words that follow no option fill the parameters in order."""
    given: dict[str, str] = {}
    rest, unnamed = iter(words), []
    for word in rest:
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--"):
            unnamed.append(word)
        elif name in tool.kinds and (value := value if equals else next(rest, "")):
            given[name] = value
        else:
            raise ToolError(f"{word} is no option, or lacks its value:\n{usage([tool])}")
    free = [name for name in tool.kinds if name not in given]
    given |= dict(zip(free, unnamed, strict=False))
    if len(unnamed) > len(free) or tool.required.keys() - given.keys():
        raise ToolError(f"the arguments must fit:\n{usage([tool])}")
    return {n: int(v) if tool.kinds[n] == "integer" and v.isdecimal() else v for n, v in given.items()}
