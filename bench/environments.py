"""Environments in which the cases' tests can run: python bench/environments.py CASES.jsonl CASES_DIR OUT_DIR

OUT_DIR/ID gets pytest, the case's `needs` and what the project declares for its tests, but never the package itself.
"""

import argparse
import ast
import configparser
import contextlib
import hashlib
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

_FOR_TESTS = re.compile(r"^(tests?|testing)$")
_NOT_FOR_TESTS = re.compile(r"sphinx|furo|mkdocs|mypy$|pre.commit|black|tox|twine|flake8|pylint|ruff", re.IGNORECASE)
_HELPERS = ("mock", "pytz", "simplejson", "freezegun", "hypothesis", "tzlocal")
_NAME = re.compile(r"\s*([A-Za-z][\w.-]*)\s*(?:\[[^]]*\])?\s*(?:[<>=!~(][^;#]*)?(;[^#]*)?(?:#.*)?$")


def prepare(project: Path, needs: list[str], own_name: str, folder: Path) -> Path:
    """The environment's interpreter. Releases that want the same packages share one."""
    wanted = requirements(project, needs, own_name)
    home = folder / hashlib.sha256(repr((sys.version, own_name, wanted)).encode()).hexdigest()[:12]
    python, receipt = home / "bin" / "python", home / "requirements.txt"
    if not receipt.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", home], check=True)
        if not _install(python, wanted):
            if not _install(python, ["pytest", *needs]):
                raise RuntimeError(f"pip could not install pytest and {needs}")
            wanted = [each for each in wanted if _install(python, [each, *needs])]
        # A test tool may depend on the package, and a released copy would hide what the change did.
        _pip(python, "uninstall", "--yes", own_name)
        receipt.write_text("".join(f"{each}\n" for each in wanted))
    return python


def requirements(project: Path, needs: list[str], own_name: str) -> list[str]:
    """Only `needs` keep their versions: an old release pins tools that today's Python cannot run."""
    declared = [*_pyproject(project), *_setup_cfg(project), *_setup_py(project), *_requirement_files(project)]
    declared += _imported_helpers(project)
    taken = {_normal(own_name), *(_normal(_NAME.match(need)[1]) for need in needs)}
    found = (
        _NAME.match(line) for line in ["pytest", *declared] if isinstance(line, str) and not _NOT_FOR_TESTS.match(line)
    )
    loose = {_normal(m[1]) + (m[2] or "").strip() for m in found if m and _normal(m[1]) not in taken}
    return sorted({*needs, *loose})


def _install(python, wanted):
    return _pip(python, "install", "--prefer-binary", *wanted)


def _pip(python, *arguments):
    return (
        subprocess.run([sys.executable, "-m", "pip", "--python", python, *arguments], capture_output=True).returncode
        == 0
    )


def _normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def _read(path):
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _for_tests(groups):
    """The groups that are named for tests; failing those, the one for development."""
    chosen = [name for name in groups if _FOR_TESTS.match(name)] or groups.keys() & {"dev"}
    return [each for name in chosen for each in groups[name]]


def _pyproject(project):
    data = tomllib.loads(_read(project / "pyproject.toml"))
    own, poetry = data.get("project", {}), data.get("tool", {}).get("poetry", {})
    groups = {name: group.get("dependencies", {}) for name, group in poetry.get("group", {}).items()}
    groups = {"dev": poetry.get("dev-dependencies", {})} | groups
    groups |= own.get("optional-dependencies", {}) | data.get("dependency-groups", {})
    return [*own.get("dependencies", []), *_for_tests(groups)]


def _setup_cfg(project):
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(_read(project / "setup.cfg"))
    section = "options.extras_require"
    extras = {name: text.splitlines() for name, text in parser[section].items()} if section in parser else {}
    return [*parser.get("options", "tests_require", fallback="").splitlines(), *_for_tests(extras)]


def _setup_py(project):
    found = []
    for node in ast.walk(ast.parse(_read(project / "setup.py"))):
        pairs = [(node.arg, node.value)] if isinstance(node, ast.keyword) else []
        if isinstance(node, ast.Dict):
            pairs = [(getattr(key, "value", None), value) for key, value in zip(node.keys, node.values, strict=True)]
        for name, value in pairs:
            if name == "tests_require" or _FOR_TESTS.match(str(name)):
                with contextlib.suppress(ValueError):
                    found += ast.literal_eval(value) if isinstance(value, ast.List) else []
    return found


def _imported_helpers(project):
    """Some releases declare these only in a file that they do not ship."""
    text = "\n".join(_read(path) for path in project.rglob("*.py") if "test" in str(path.relative_to(project)))
    return [name for name in _HELPERS if re.search(rf"(?m)^(import|from) {name}\b", text)]


def _requirement_files(project):
    patterns = ("requirements/test*.txt", "test*requirements*.txt", "requirements*test*.txt")
    return [line for pattern in patterns for path in project.glob(pattern) for line in _read(path).splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "cases", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    for case in map(json.loads, args.data.read_text(encoding="utf-8-sig").splitlines()):
        project, link = args.cases / case["id"], args.out / case["id"]
        if not (project / ".git").exists():
            print(f"{case['id']}: not in {args.cases}", file=sys.stderr)
        elif not link.exists():
            link.symlink_to(prepare(project, case["needs"], case["package"], args.out).parent.parent.name)
            print(link, flush=True)


if __name__ == "__main__":
    main()
