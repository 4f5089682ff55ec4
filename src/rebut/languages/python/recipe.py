"""Download the packages that the user's environment lacks, into a folder that comes before it on the import path.

So the project's own install, its metadata and the user's test tools stay. The installer is given only names and
versions, takes only wheels, and runs on an empty environment, where no `.pth` file or plug-in can run. Poetry cannot be
kept from loading plug-ins or building metadata, so pip installs what its lock file pins.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rebut.languages.need import Recipe
from rebut.languages.python import environment, indexes
from rebut.languages.python.declared import Wanted
from rebut.languages.python.indexes import Index
from rebut.languages.python.installed import Installed, installed
from rebut.languages.python.manifests import lock_of
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text

_PLAIN = re.compile(r"[a-z0-9][a-z0-9-]*(\[[a-z0-9,-]+\])?([<>=!~]+[\w.*+!-]+,?)*")
# A wheel may depend on an address, and pip would then build what it finds there, whatever `--only-binary` says.
_PIP = """import importlib.machinery, runpy, sys
def refuse(event, arguments):
    if event == "subprocess.Popen":
        raise PermissionError("no package is built while the network is up")
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [home]) if name == "pip" else None
home = sys.argv.pop(1)
sys.addaudithook(refuse)
sys.meta_path.insert(0, Finder)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""


def recipe(
    side: Side, folder: str, folders: list[str], exact: list[Wanted], free: list[Wanted], limits: list[Wanted]
) -> Recipe | Text:
    """`exact` are pins with all that they use, and the installer resolves `free` within `limits`. Text says why not."""
    has, machine = installed(side, folder), side.machine
    trusted = indexes.named_in(side.trusted, folders)
    known = {index.url for index in trusted}
    if any(index.url not in known for index in indexes.named_in(side.tree, folders)):
        return Message("python.new-index")
    if names := sorted({one.name for one in (*exact, *free) if one.origin or not _PLAIN.fullmatch(_text(one))}):
        return Message("python.not-from-index", names=names)
    trusted = [index for index in trusted if re.match("https?://", index.url)]
    uv, pip = environment.program(side, "uv"), next(_pips(has), None)
    is_uv = bool(uv.commands) and (has.is_by_uv or not pip or (lock_of(side.tree, folder) or "").endswith("uv.lock"))
    if not (is_uv or pip):
        return Message("python.no-installer")
    install = "uv pip install --no-python-downloads --no-cache --compile-bytecode --python bare/bin/python3"
    if not is_uv:
        install = f"bare/bin/python3 -I run_pip.py {shlex.quote(str(pip))} install --no-input --no-cache-dir"
        install += " --disable-pip-version-check"
    plain = sorted({_text(one._replace(extras=())) for one in limits if one.versions})
    files = {"run_pip.py": _PIP, "limits.txt": "\n".join(filter(_PLAIN.fullmatch, plain))}
    steps = [f"{shlex.quote(str(has.python))} -I -S -m venv --without-pip bare"]
    for wanted, options in ((exact, "--no-deps"), (free, "-c limits.txt")):
        for index in sorted({_own_index(one, trusted) for one in wanted}, key=str):
            name, own = f"wanted-{len(steps)}.txt", [one for one in wanted if _own_index(one, trusted) == index]
            files[name] = "\n".join(sorted(set(map(_text, own))))
            sources = [*trusted, index._replace(role="default" if wanted is exact else "extra")] if index else trusted
            where = _options(sources[-1:] if index and wanted is exact else sources, is_uv)
            steps.append(f"{install} -q --only-binary :all: --target site {options} -r {name}{where}")
    manager = replace(has.readable(machine), watched=()) + (uv if is_uv else Tools())
    settings = indexes.of_uv(machine) if is_uv else indexes.of_pip(machine, has.prefix, trusted)

    def tools(prepared: Path) -> Tools:
        return Tools([Mount(prepared, "<packages>")]) + environment.with_packages(side, folder, [prepared / "site"])

    # The programs that came with the packages name this interpreter.
    finish = f"rm -r bare && ln -s {shlex.quote(str(has.prefix))} bare"
    return Recipe(files, " && ".join(steps), manager, tools, settings, finish)


def _text(wanted: Wanted) -> str:
    return wanted.name + f"[{','.join(wanted.extras)}]" * bool(wanted.extras) + wanted.versions


def _own_index(wanted: Wanted, trusted: list[Index]) -> Index | None:
    """An address in a lock file counts only if the base's settings have it too."""
    return next((one for one in trusted if wanted.source and wanted.source.rstrip("/") in (one.name, one.url)), None)


def _options(sources: list[Index], is_uv: bool) -> str:
    words, default = [], next((index for index in sources if index.role == "default"), None)
    for index in (index for index in sources if index.role != "explicit"):
        if index.role == "links":
            words += ["--find-links", shlex.quote(index.url)]
        elif is_uv:
            named = f"{index.name}={index.url}" if re.fullmatch(r"[\w.-]+", index.name) else index.url
            words += ["--default-index" if index == default else "--index", shlex.quote(named)]
        else:
            address = f'"${{{indexes.address_variable(index)}:-$(printf %s {shlex.quote(index.url)})}}"'
            words += ["--index-url" if index == default else "--extra-index-url", address]
    return "".join(f" {word}" for word in words)


def _pips(has: Installed) -> Iterator[Path]:
    """Folders and wheels that hold pip."""
    sites = [*has.sites, *(site for prefix in has.prefixes for site in has.sites_in(prefix))]
    visible = (site for site in sites if any(site.is_relative_to(prefix) for prefix in has.prefixes))
    yield from (site for site in visible if (site / "pip/__main__.py").is_file())
    for prefix in has.prefixes:
        yield from prefix.glob(f"lib/python{has.minor}/ensurepip/_bundled/pip-*.whl")
        yield from prefix.glob("share/python-wheels/pip-*.whl")
