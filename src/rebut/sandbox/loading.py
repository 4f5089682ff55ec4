"""Whether a run would load the changed files from the copy, or an installed version in their place."""

import json
import posixpath
from pathlib import Path

from rebut.core import paths
from rebut.sandbox.job import SCRATCH, Job
from rebut.target.tree import Tree

# It imports nothing of the project, so it also answers for a module that is broken.
_FIND = """
import importlib.util, json, os, sys
here = os.path.realpath(".") + os.sep
for path, parts in json.load(open(sys.argv[1])).items():
    name = parts[0][:-3] if len(parts) == 1 else parts[0]
    spec = name not in sys.modules and importlib.util.find_spec(name)
    if not spec or not spec.origin or name in getattr(sys, "stdlib_module_names", ()):
        continue
    folder = os.path.dirname(spec.origin)
    found = os.path.realpath(os.path.join(folder, *(parts[1:] or parts)))
    if os.path.exists(found) and (not found.startswith(here) or "site-packages" in found[len(here):]):
        sys.exit("%s would be loaded from %s" % (path, found))
"""


def python_check(tree: Tree, changed: list[str], python: str) -> Job | None:
    sources = [path for path in changed if path.endswith(".py") and path in tree.entries and not paths.is_test(path)]
    modules = {path: parts for path in sorted(sources) if (parts := from_top_package(tree, path))[0].count(".") < 2}
    scratch = {"find.py": _FIND, "modules.json": json.dumps(modules)}
    command = [python, f"{SCRATCH}/find.py", f"{SCRATCH}/modules.json"]
    return Job(tree.id, command, scratch, masked=True, services=False) if modules else None


def installed_package(tree: Tree, changed: list[str], root: Path, node_modules: list[Path]) -> str | None:
    """A workspace's package is a link. One that was installed as a copy is the same on both sides."""
    for manifest in (path for path in tree.entries if path.endswith("/package.json") and not paths.is_test(path)):
        folder = posixpath.dirname(manifest)
        path = next((path for path in changed if path.startswith(f"{folder}/") and paths.language(path)), None)
        name = path and _package_name(tree.text(manifest) or "")
        for installed in (modules / name for modules in node_modules if name):
            if installed.exists() and installed.resolve() != root / folder:
                return f"{path} would be loaded from the installed package {name}"
    return None


def _package_name(manifest: str) -> str | None:
    try:
        return str(json.loads(manifest)["name"]).lstrip("/")
    except (ValueError, LookupError, TypeError):
        return None


def from_top_package(tree: Tree, path: str) -> list[str]:
    parts = path.split("/")
    packages = (n for n in range(len(parts) - 1) if "/".join([*parts[: n + 1], "__init__.py"]) in tree.entries)
    return parts[next((n for n in packages if parts[n].isidentifier()), len(parts) - 1) :]
