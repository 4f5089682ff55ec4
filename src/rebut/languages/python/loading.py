"""Whether a run would load the changed files from the copy, or an installed version in their place."""

import json
import posixpath
import re

from rebut.core import paths
from rebut.core.job import SCRATCH, Component, Job
from rebut.git.tree import Tree
from rebut.languages.python.environment import PYTHON
from rebut.languages.python.import_path import import_path
from rebut.languages.python.project import PROJECT_FILES
from rebut.languages.side import Side
from rebut.messages import Message, Text

_PROJECT_NAME = re.compile(r"""(?i)name_*\s*=\s*["']?([\w.-]+)""")
# It imports nothing of the project, so it also answers for a module that is broken.
_FIND = """
import glob, importlib.util, json, os, re, sys
modules, projects, url = json.load(open(sys.argv[1]))
here = os.path.realpath(".") + os.sep

def read(*parts):
    file = os.path.join(*parts)
    return open(file, errors="replace").read() if os.path.isfile(file) else ""

def plain(name):
    return re.sub("[-_.]+", "_", name).lower()

def is_dependency(name, folder):
    owners = [
        about for about in glob.glob(glob.escape(folder) + "/*-info")
        if re.search("(?m)^%s([/.]|$)" % re.escape(name), read(about, "RECORD") + read(about, "top_level.txt"))
    ]
    return folder.endswith("-packages") and owners and not any(map(is_project, owners))

def is_project(about):
    name = os.path.splitext(os.path.basename(about))[0].split("-")[0]
    return plain(name) in map(plain, projects) or re.search(re.escape(url) + '["/]', read(about, "direct_url.json"))

for path, parts in modules.items():
    name = parts[0][:-3] if len(parts) == 1 else parts[0]
    spec = name not in sys.modules and importlib.util.find_spec(name)
    if not spec or not spec.has_location:
        continue
    folder = os.path.dirname(spec.origin)
    top = os.path.dirname(folder) if spec.submodule_search_locations else folder
    standard = top == os.path.dirname(os.__file__) or top.endswith("lib-dynload")
    found = os.path.realpath(os.path.join(folder, *parts[1:]) if parts[1:] else spec.origin)
    copied = found.startswith(here) and "site-packages" not in found[len(here):]
    if not (copied or standard or is_dependency(name, top)):
        sys.exit("%s\\t%s" % (path, found))
"""


def misloaded(side: Side, changed: list[str]) -> Text | None:
    sources = {path for path in changed if path.endswith(".py") and not paths.is_test(path)}
    parts = ((one, sources.intersection(side.layout.code[one])) for one in side.layout.of("Python"))
    return next(filter(None, (_misloaded(side, one, own) for one, own in parts if own)), None)


def _misloaded(side: Side, component: Component, sources: set[str]) -> Text | None:
    tree = side.tree
    modules = {path: parts for path in sorted(sources) if (parts := from_top_package(tree, path))[0].count(".") < 2}
    # What leads the import path is loaded whatever is installed.
    early = import_path(side, component.folder).early
    modules = {path: parts for path, parts in modules.items() if "/".join(path.split("/")[: -len(parts)]) not in early}
    manifests = [tree.text(path) or "" for path in tree.entries if posixpath.basename(path) in PROJECT_FILES]
    projects = _PROJECT_NAME.findall("\n".join(manifests))
    scratch = {"find.py": _FIND, "plan.json": json.dumps([modules, projects, side.machine.repo.root.as_uri()])}
    command = [PYTHON, *(f"{SCRATCH}/{name}" for name in scratch)]
    job = Job(tree.id, command, scratch, services=False, components=(component,))
    if not modules or (run := side.run(job)).outcome == "passed":
        return None
    if not run.ended:
        return run.detail
    path, found, origin = run.output.strip().partition("\t")
    what = Message("sandbox.loaded-from", path=path, origin=origin) if found else path
    return Message("sandbox.not-editable", what=what)


def from_top_package(tree: Tree, path: str) -> list[str]:
    parts = path.split("/")
    packages = (n for n in range(len(parts) - 1) if "/".join([*parts[: n + 1], "__init__.py"]) in tree.entries)
    return parts[next((n for n in packages if parts[n].isidentifier()), len(parts) - 1) :]
