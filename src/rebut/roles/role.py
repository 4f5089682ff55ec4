"""A role is a Markdown file with front matter."""

import re
from dataclasses import field
from functools import cache
from importlib import resources
from typing import Literal

import yaml

from rebut.core.errors import UserError, problem
from rebut.core.nesting import TooDeepError, shallow
from rebut.core.plain import build, digest
from rebut.core.profiles import PROFILES
from rebut.core.record import dataclass
from rebut.messages import Message, Text, sentences

_BUILT_IN = resources.files("rebut.roles") / "builtin"
TOOLS = ("diff", "read", "grep", "list", "find_references", "log", "blame", "dependency", "try")
JOINABLE = [name for name, profile in PROFILES.items() if profile.roles]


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

    @property
    def version(self) -> str:
        return digest(self.source)


def parse_role(source: str, name: Text) -> Role:
    match = re.match(r"\s*---[ \t]*\n(.*?)\n---[ \t]*\n(.*)", source.replace("\r\n", "\n"), re.DOTALL)
    if not match or not match[2].strip():
        raise UserError(problem(Message("role.no-front-matter", name=name), Message("role.correct")))
    try:
        role = build(Role, {**_front_matter(match[1]), "text": match[2].strip(), "source": source})
    except (yaml.YAMLError, ValueError, OverflowError, TooDeepError) as error:
        cause = Message("role.bad-front-matter", name=name, error=" ".join(str(error).split()))
        raise UserError(problem(cause, Message("role.correct"))) from None
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", role.id):
        raise UserError(problem(Message("role.bad-id", name=name), Message("role.correct")))
    if unknown := [profile for profile in role.joins if profile not in JOINABLE]:
        cause = Message("role.bad-profile", name=name, profile=unknown[0])
        raise UserError(problem(cause, Message("role.correct-profiles")))
    if unknown := [tool for tool in role.tools or () if tool not in TOOLS]:
        cause = Message("role.bad-tool", name=name, tool=unknown[0])
        raise UserError(problem(cause, Message("role.correct-tools", tools=", ".join(TOOLS))))
    return role


def _front_matter(text: str) -> dict[str, object]:
    """Every value is text, also where YAML would see a date, a number or a boolean. An empty one is left out."""
    front = shallow(lambda: yaml.load(text, yaml.BaseLoader))
    given = front.items() if isinstance(front, dict) else ()
    return {key: value for key, value in given if key in ("id", "title") or value not in ("", "~", "null")}


def role_source(name: str, title: str, text: str, profiles: list[str], paths: list[str]) -> str:
    front = {"id": name, "title": title, "profiles": profiles} | ({"paths": paths} if paths else {})
    written = yaml.safe_dump(front, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1 << 30)
    return f"---\n{written}---\n{text.strip()}\n"


def when_asked(role: Role) -> Text:
    """Empty for a role that only serves another job, such as the fixer."""
    always = [name for name, profile in PROFILES.items() if role.id in (*profile.roles, *profile.later)]
    joined = [name for name in PROFILES if name in role.joins and name not in always]
    everywhere, matching = (always, joined) if role.paths else ([*always, *joined], [])
    said = [Message("role.asked-by", profiles=everywhere)] if everywhere else []
    said += [Message("role.asked-for-paths", profiles=matching, paths=role.paths)] if matching else []
    if role.id in built_in_ids() or role.access == "edit":
        return sentences(said)
    if not said:
        return Message("role.asked-if-named", id=role.id)
    return sentences([*said, *[Message("role.not-by-default")] * ("quick" not in joined)])


@cache
def built_in_ids() -> list[str]:
    return sorted(file.name.removesuffix(".md") for file in _BUILT_IN.iterdir())


@cache
def built_in(name: str) -> Role:
    file = _BUILT_IN / f"{name}.md"
    return parse_role(file.read_text(encoding="utf-8"), file.name)
