"""The dependencies that a Python project's manifests declare, and the versions that its lock file pins."""

import ast
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rebut.git.tree import Tree
from rebut.languages.python.installed import Installed, installed
from rebut.languages.python.manifests import listed, name_of, parse_ini, table, text_of, toml
from rebut.languages.python.remembered import remembered
from rebut.languages.python.requirements import normal
from rebut.languages.side import Side

MAIN = ""
_LIST = re.compile(r"(tests?/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt")
_INCLUDED = re.compile(r"(?:-(r|c)|--(r)equirement|--(c)onstraint)[ =]*([^\s:]+)$")
_FOR_TESTS = re.compile(r"(?i)^(requirements|base|common|main)(\.txt)?$|dev|test")


class Wanted(NamedTuple):
    name: str
    versions: str = ""
    """A specifier, as pip reads it."""
    extras: tuple[str, ...] = ()
    marker: str = ""
    origin: str = ""
    """The address or file that it comes from, if not from an index."""
    source: str = ""
    """The name or address of the one index that it comes from."""
    is_guess: bool = False
    """Only an address is given, and the name is read off that."""

    def as_in(self, has: Installed) -> "Wanted":
        """With the name of what was installed from its address, which need not be like the repository's or file's."""
        if not self.is_guess:
            return self
        place = _place(self.origin), "".join(re.findall(r"[#&]subdirectory=([^&]*)", self.origin))
        for name, distribution in has.distributions.items():
            with suppress(ValueError):
                said = table(json.loads(distribution.origin))
                if (_place(str(said.get("url"))), said.get("subdirectory", "")) == place:
                    return self._replace(name=name)
        return self

    def applies(self, python: str) -> bool:
        """`python` is the interpreter's version."""
        minor = ".".join(python.split(".")[:2])
        # A marker that cannot be read may be true.
        with suppress(ValueError, LookupError):
            from packaging.markers import Marker

            return Marker(self.marker).evaluate({"python_version": minor, "python_full_version": python, "extra": ""})
        return True


class Pin(NamedTuple):
    wanted: Wanted
    uses: tuple[tuple[str, Wanted], ...]
    """Each with the extra that calls for it."""


def is_for_tests(group: str) -> bool:
    return group == MAIN or bool(_FOR_TESTS.search(posixpath.basename(group)))


def lists(tree: Tree, folder: str) -> list[str]:
    top = posixpath.join(folder, "")
    return [path for path in tree.entries if path.startswith(top) and _LIST.fullmatch(path, len(top))]


def always(side: Side, folder: str) -> list[Wanted]:
    """What it needs on this interpreter whichever extras and groups are chosen, but for the tree's own projects."""
    own, has = own_names(side), installed(side, folder)
    wanted = (one.as_in(has) for one in groups(side.tree, folder).get(MAIN, ()))
    return [one for one in wanted if one.name not in own and one.applies(has.version)]


def own_names(side: Side) -> set[str]:
    return {name_of(side.tree, one.folder) for one in side.layout.of("Python")}


def names_pytest(side: Side, folder: str) -> bool:
    return any(one.name == "pytest" for group in groups(side.tree, folder).values() for one in group)


@remembered
def groups(tree: Tree, folder: str) -> dict[str, frozenset[Wanted]]:
    """By extra, group or file. What only limits versions is under `constraints`."""
    found: dict[str, set[Wanted]] = {}
    sources = table(toml(tree, folder), "tool", "uv", "sources")
    sources = {normal(name): table(next(iter(listed(source)), None)) for name, source in sources.items()}
    for group, text in (*_in_manifests(tree, folder), *_in_lists(tree, folder)):
        if wanted := parse(text):
            found.setdefault(group, set()).add(_from(wanted, sources.get(wanted.name, {})))
    for group, entries in _in_tables(tree, folder):
        for name, value in entries.items():
            wanted_here = (_of_poetry(name, one) for one in listed(value) if name != "python")
            for is_optional, wanted in wanted_here:
                found.setdefault("extras" if is_optional else group, set()).add(wanted)
    return {group: frozenset(one for one in members if one.origin != ".") for group, members in found.items()}


def parse(text: object) -> Wanted | None:
    # Slow to load, and only Python projects need it.
    from packaging.requirements import InvalidRequirement, Requirement

    with suppress(InvalidRequirement):
        one = Requirement(text if isinstance(text, str) else "")
        extras = tuple(sorted(map(normal, one.extras)))
        origin = "." if re.match(r"file:|[.${]", one.url or "") and not (one.url or "").endswith(".whl") else one.url
        return Wanted(normal(one.name), str(one.specifier), extras, str(one.marker or ""), origin or "")
    if address := re.search(r"[\w+]+://\S+|\S+\.(whl|tar\.gz)$", text if isinstance(text, str) else ""):
        egg = re.search(r"egg=([\w.-]+)", address[0])
        guess = re.sub(r"(-\d.*)?\.(whl|tar\.gz|zip)$", "", posixpath.basename(_place(address[0])))
        return Wanted(normal(egg[1] if egg else guess), origin=address[0], is_guess=not egg)
    return None


def _place(address: str) -> str:
    """Its host and path, without the user and the revision."""
    return re.split(r"[@#?]", re.sub(r"^[\w+]+://([^/]*@)?", "", address))[0].rstrip("/").removesuffix(".git")


def _from(wanted: Wanted, source: dict[str, Any]) -> Wanted:
    """`.` stands for a folder, which is one of the tree's projects or out of reach."""
    place = next((str(source[key]) for key in ("git", "url", "path", "file") if key in source), "")
    is_folder = "workspace" in source or ("path" in source and not re.search(r"\.(whl|tar\.gz|zip)$", place))
    revision = "".join(f"@{source[key]}" for key in ("rev", "ref", "tag", "branch") if key in source)
    index = str(source.get("index") or source.get("source") or "")
    return wanted._replace(origin="." if is_folder else place + revision or wanted.origin, source=index)


def _in_manifests(tree: Tree, folder: str) -> Iterator[tuple[str, str]]:
    settings, older = toml(tree, folder), parse_ini(text_of(tree, folder, "setup.cfg"))
    uv, literal = table(settings, "tool", "uv"), _in_setup(text_of(tree, folder, "setup.py"))
    tables = [
        {MAIN: table(settings, "project").get("dependencies")},
        table(settings, "project", "optional-dependencies"),
        table(settings, "dependency-groups"),
        {"dev": uv.get("dev-dependencies"), "constraints": uv.get("constraint-dependencies")},
        table(settings, "tool", "pdm", "dev-dependencies"),
        {MAIN: table(older, "options").get("install_requires")},
        table(older, "options.extras_require"),
        {MAIN: literal.get("install_requires"), "test": literal.get("tests_require")},
        table(literal, "extras_require"),
    ]
    texts = ((str(group), text) for one in tables for group, value in one.items() for text in listed(value))
    return ((group, row) for group, text in texts if isinstance(text, str) for row in rows(text))


def _in_setup(text: str) -> dict[str, object]:
    """The arguments that are written out, in the call or under a name."""
    found: dict[str, object] = {}
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes = list(ast.walk(ast.parse(text))) if "require" in text else []
        named = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
        for node in (node for node in nodes if isinstance(node, ast.keyword)):
            with suppress(ValueError, TypeError):
                found[node.arg or ""] = ast.literal_eval(named.get(getattr(node.value, "id", ""), node.value))
    return found


def rows(text: str) -> list[str]:
    """Of a list of requirements, without comments."""
    return [re.sub(r"(^|\s)#.*|\s--hash\b.*", "", row).strip() for row in text.replace("\\\n", " ").split("\n")]


def _in_lists(tree: Tree, folder: str) -> Iterator[tuple[str, str]]:
    files = {path: MAIN if path == posixpath.join(folder, "requirements.txt") else path for path in lists(tree, folder)}
    queue = list(files.items())
    for path, group in queue:
        for row in rows(tree.text(path) or ""):
            if included := _INCLUDED.match(row):
                other = posixpath.normpath(posixpath.join(posixpath.dirname(path), included[4]))
                more = other, "constraints" if "c" in included.groups()[:3] else group
                queue += [more] * (more not in queue)
            elif not row.startswith("-") or re.match(r"(-e|--editable)[ =]*[\w+]+://", row):
                yield group, row


def _in_tables(tree: Tree, folder: str) -> Iterator[tuple[str, dict[str, Any]]]:
    poetry, pipfile = table(toml(tree, folder), "tool", "poetry"), toml(tree, folder, "Pipfile")
    yield from ((MAIN, one) for one in (table(poetry, "dependencies"), table(pipfile, "packages")))
    yield from (("dev", one) for one in (table(poetry, "dev-dependencies"), table(pipfile, "dev-packages")))
    yield from ((name, table(group, "dependencies")) for name, group in table(poetry, "group").items())


def _of_poetry(name: str, value: object) -> tuple[bool, Wanted]:
    """With whether it is optional."""
    entry = value if isinstance(value, dict) else {"version": value}
    pythons = re.findall(r"([<>=!~]+)([\d.*]+)", specifier(str(entry.get("python", ""))))
    markers = [f'python_version {sign} "{version}"' for sign, version in pythons]
    markers += [f"({entry['markers']})"] if entry.get("markers") else []
    markers += [f'sys_platform == "{entry["platform"]}"'] if entry.get("platform") else []
    extras = tuple(sorted(normal(str(extra)) for extra in listed(entry.get("extras"))))
    wanted = Wanted(normal(name), specifier(str(entry.get("version", ""))), extras, " and ".join(markers))
    return bool(entry.get("optional")), _from(wanted, entry)


def specifier(constraint: str) -> str:
    """From Poetry's way to write one. Of alternatives, nothing is said."""
    parts = []
    for sign, version in [] if "|" in constraint else re.findall(r"([<>=!~^]*) *(\d[\w.*+!]*)", constraint):
        numbers = [int(number[:9]) for number in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        if sign in ("^", "~"):
            fixed = next((n for n, one in enumerate(numbers) if one), len(numbers) - 1) if sign == "^" else 1
            *kept, last = numbers[: fixed + 1]
            parts += [f">={version}", "<" + ".".join(map(str, [*kept, last + 1]))]
        else:
            parts.append(f"{sign if sign.strip('=') else '=='}{version}")
    return ",".join(parts)


@remembered
def pins(tree: Tree, lock: str) -> dict[str, list[Pin]]:
    found: dict[str, list[Pin]] = {}
    for pin in _of_pipenv(tree.text(lock) or "") if lock.endswith("Pipfile.lock") else _of_toml(toml(tree, "", lock)):
        found.setdefault(pin.wanted.name, []).append(pin)
    return found


def _of_pipenv(text: str) -> Iterator[Pin]:
    """It does not say which package uses which."""
    with suppress(ValueError):
        entries = table(json.loads(text), "develop") | table(json.loads(text), "default")
        yield from (Pin(_of_poetry(name, entry)[1], ()) for name, entry in entries.items())


def _of_toml(lock: dict[str, Any]) -> Iterator[Pin]:
    for package in map(table, listed(lock.get("package"))):
        source, markers = table(package, "source"), package.get("resolution-markers") or package.get("markers")
        index = source.get("registry") or (source.get("url") if source.get("type") == "legacy" else "")
        is_folder = source.get("type") == "directory" or not {"editable", "virtual", "directory"}.isdisjoint(source)
        keys = ("git", "url", "path", "resolved_reference")
        origin = "." if is_folder else "" if index else "#".join(str(source[key]) for key in keys if key in source)
        alternatives = list(markers.values()) if isinstance(markers, dict) else listed(markers)
        marker = " or ".join(f"({one})" for one in alternatives if "extra" not in str(one))
        marker = marker if marker.count("(") >= len(alternatives) else ""
        name, version = normal(str(package.get("name"))), f"=={package.get('version')}"
        yield Pin(Wanted(name, version, (), marker, origin, str(index)), tuple(_uses(package)))


def _uses(package: dict[str, Any]) -> Iterator[tuple[str, Wanted]]:
    if isinstance(uses := package.get("dependencies"), dict):
        for name, value in uses.items():
            for is_optional, wanted in (_of_poetry(name, one) for one in listed(value)):
                names = re.findall(r"""extra *== *["']([\w.-]+)""", wanted.marker) if is_optional else [MAIN]
                yield from ((normal(extra), wanted._replace(marker="") if extra else wanted) for extra in names)
        return
    for extra, entries in {MAIN: uses, **table(package, "optional-dependencies")}.items():
        for entry in listed(entries):
            edge = table(entry)
            extras = tuple(normal(str(one)) for one in listed(edge.get("extra")))
            yield (
                normal(extra),
                parse(entry) or Wanted(normal(str(edge.get("name"))), "", extras, str(edge.get("marker", ""))),
            )
