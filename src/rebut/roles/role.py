"""A role is a Markdown file with front matter."""

import re
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import Literal

import yaml

from rebut.core.errors import UserError, problem
from rebut.core.nesting import TooDeepError, shallow
from rebut.core.plain import MisfitError, build
from rebut.core.profiles import PROFILES
from rebut.messages import Message, Text

_BUILT_IN = resources.files("rebut.roles") / "builtin"
TOOLS = ("diff", "read", "grep", "list", "find_references", "log", "blame", "dependency", "try")


@dataclass(frozen=True)
class Role:
    id: str
    title: str
    tier: str = "standard"
    access: Literal["packet", "tools", "edit"] = "tools"
    paths: list[str] = field(default_factory=list)
    profiles: list[str] | None = None
    text: str = ""
    source: str = ""
    tools: list[str] | None = None
    """The only ones that it may use. None is all that its access, its provider and its caller give."""

    def may_use(self, *tools: str) -> bool:
        return self.access != "packet" and (self.tools is None or set(tools) <= set(self.tools))

    @property
    def joins(self) -> list[str]:
        """The profiles whose reviews it takes part in unasked, where a changed file matches its paths."""
        return ["full"] * bool(self.paths) if self.profiles is None else self.profiles


def parse_role(source: str, name: Text) -> Role:
    match = re.match(r"---[ \t]*\n(.*?)\n---[ \t]*\n(.*)", source.replace("\r\n", "\n"), re.DOTALL)
    if not match or not match[2].strip():
        raise UserError(problem(Message("role.no-front-matter", name=name), Message("role.correct")))
    try:
        front = shallow(lambda: yaml.safe_load(match[1]))
        role = build(Role, {**(front if isinstance(front, dict) else {}), "text": match[2].strip(), "source": source})
    except (yaml.YAMLError, MisfitError, TooDeepError) as error:
        cause = Message("role.bad-front-matter", name=name, error=" ".join(str(error).split()))
        raise UserError(problem(cause, Message("role.correct"))) from None
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", role.id):
        raise UserError(problem(Message("role.bad-id", name=name), Message("role.correct")))
    if unknown := [profile for profile in role.joins if profile not in PROFILES or not PROFILES[profile].roles]:
        cause = Message("role.bad-profile", name=name, profile=unknown[0])
        raise UserError(problem(cause, Message("role.correct-profiles")))
    if unknown := [tool for tool in role.tools or () if tool not in TOOLS]:
        cause = Message("role.bad-tool", name=name, tool=unknown[0])
        raise UserError(problem(cause, Message("role.correct-tools", tools=", ".join(TOOLS))))
    return role


@cache
def built_in_ids() -> list[str]:
    return sorted(file.name.removesuffix(".md") for file in _BUILT_IN.iterdir())


@cache
def built_in(name: str) -> Role:
    file = _BUILT_IN / f"{name}.md"
    return parse_role(file.read_text(encoding="utf-8"), file.name)
