"""Where Python packages are downloaded from: by the user's settings, and by a tree's."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

import platformdirs

from rebut.core.job import HOME
from rebut.git.tree import Tree
from rebut.languages.machine import Machine
from rebut.languages.python import declared
from rebut.languages.python.interpreters import poetry_settings, read
from rebut.languages.python.manifests import listed, parse_ini, table, toml
from rebut.languages.tools import Mount, Tools

Role = Literal["default", "extra", "explicit", "links"]
_OPTION = re.compile(r"(-i|--index-url|--extra-index-url|-f|--find-links)[ =]*(\S+)")
_ROLES: dict[str, Role] = {"index-url": "default", "extra-index-url": "extra", "find-links": "links"}
_ROLES |= {"i": "default", "f": "links"}
_OF_PIP = "index-url extra-index-url find-links no-index trusted-host cert client-cert proxy timeout default-timeout"
_OF_UV = re.compile(r"UV_(\w*INDEX\w*|FIND_LINKS|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|HTTP_\w+|EXCLUDE_NEWER)")


class Index(NamedTuple):
    url: str
    role: Role
    name: str = ""


def named_in(tree: Tree, folders: Iterable[str]) -> list[Index]:
    found = (index for folder in folders for index in (*_in_tables(tree, folder), *_in_lists(tree, folder)))
    return list(dict.fromkeys(index._replace(url=index.url.rstrip("/")) for index in found if index.url))


def _in_tables(tree: Tree, folder: str) -> Iterator[Index]:
    tool = table(toml(tree, folder), "tool")
    for uv in (toml(tree, folder, "uv.toml"), table(tool, "uv")):
        for settings in (uv, table(uv, "pip")):
            yield from (Index(str(url), _ROLES[key]) for key in _ROLES for url in listed(settings.get(key)))
        for one in map(table, listed(uv.get("index"))):
            role: Role = "explicit" if one.get("explicit") else "default" if one.get("default") else "extra"
            yield Index(str(one.get("url", "")), role, str(one.get("name", "")))
    others = table(tool, "poetry"), table(tool, "pdm"), toml(tree, folder, "Pipfile")
    for one in (table(source) for settings in others for source in listed(settings.get("source"))):
        priority = one.get("priority", "secondary" if one.get("secondary") else "primary")
        role = "explicit" if priority == "explicit" else "default" if priority in ("primary", "default") else "extra"
        yield Index(str(one.get("url", "")), role, str(one.get("name", "")))


def _in_lists(tree: Tree, folder: str) -> Iterator[Index]:
    for path in declared.lists(tree, folder):
        for match in filter(None, map(_OPTION.match, declared.rows(tree.text(path) or ""))):
            yield Index(match[2], _ROLES[match[1].lstrip("-")])


def of_pip(machine: Machine, prefix: Path, indexes: list[Index]) -> Tools:
    """As variables, and only those that say where packages are. `indexes` are the base's."""
    folders = ["/etc/xdg/pip", "/etc", str(Path.home() / ".pip"), platformdirs.user_config_dir("pip")]
    files = [*(Path(folder, "pip.conf") for folder in (*folders, str(Path.home() / ".config/pip"), str(prefix)))]
    named = os.environ.get("PIP_CONFIG_FILE")
    files = [] if named == os.devnull else [*files, *[Path(named or "")] * bool(named)]
    variables: dict[str, str] = {}
    for section in (table(parse_ini(read(file)), name) for name in ("global", "install") for file in files):
        variables |= {_variable(key): " ".join(value.split()) for key, value in section.items()}
    variables |= os.environ
    variables = {name: variables[name] for name in map(_variable, _OF_PIP.split()) if variables.get(name)}
    for index in indexes:
        if index.name and (signed := _signed(index)) != index.url:
            variables[address_variable(index)] = signed
    return _with_files(machine, variables, " ".join(variables.values()))


def address_variable(index: Index) -> str:
    """Holds the address with the user's credentials, which are no part of a command."""
    return "REBUT_INDEX_" + re.sub(r"[^A-Z0-9]", "_", index.name.upper())


def _variable(key: str) -> str:
    return "PIP_" + key.upper().replace("-", "_")


def _signed(index: Index) -> str:
    start = address_variable(index).replace("REBUT_INDEX", "POETRY_HTTP_BASIC")
    stored = table(poetry_settings("auth.toml"), "http-basic", index.name)
    user, password = (os.environ.get(f"{start}_{key.upper()}") or stored.get(key) for key in ("username", "password"))
    signature = ":".join(quote(str(part or ""), safe="") for part in (user, password))
    return index.url.replace("://", f"://{signature}@", 1) if user or password else index.url


def of_uv(machine: Machine) -> Tools:
    variables = {name: value for name, value in os.environ.items() if _OF_UV.fullmatch(name)}
    own = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "uv/uv.toml")
    own = Path(os.environ.get("UV_CONFIG_FILE") or own).absolute()
    places = {own: Path(HOME, ".config/uv/uv.toml"), Path("/etc/uv/uv.toml"): None}
    mounts = [Mount(file, at=place) for file, place in places.items() if file.is_file()]
    return Tools(mounts) + _with_files(machine, variables, " ".join([*variables.values(), *map(read, places)]))


def _with_files(machine: Machine, variables: dict[str, str], text: str) -> Tools:
    """With the certificates and the folders of wheels that the settings name."""
    named = dict.fromkeys(map(Path, re.findall(r"""(?:^|[\s"',]|file://)(/[^\s"',]+)""", text)))
    wanted = [Path(posixpath.normpath(path)) for path in named if path.exists() and not machine.is_private(path)]
    mounts = [Mount(path) for path in wanted if not (machine.is_visible(path) or path.is_relative_to("/etc/ssl/certs"))]
    netrc = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
    return Tools([*mounts, *[Mount(netrc, at=Path(HOME, ".netrc"))] * netrc.is_file()], variables=variables)
