"""The Python files of one tree, and where an import leads."""

import posixpath
import re
import sys
from functools import cached_property

from rebut.core import paths
from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.files import ancestors, is_among_tests, is_ignored, is_specimen, is_test_module
from rebut.languages.python.source import Source

_MANIFEST = re.compile(r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements[^/]*(/[^/]*)?\.(txt|in))$")
_BUILD = re.compile(r"(^|/)(pyproject\.toml|setup\.(py|cfg)|\w*build\w*\.py|Makefile|CMakeLists\.txt|meson\.build)$")
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NATIVE = (".c", ".cc", ".cpp", ".rs", ".pyx", ".f90", ".zig")
_BUILT_FROM = (*_NATIVE, ".pyi", ".so", ".pyd", ".pyc", ".in", ".j2", ".tmpl", ".template", ".example", ".dist", ".ui")


@dataclass(frozen=True)
class Module:
    stem: str
    """Its path without `.py` or `/__init__.py`."""
    sure: bool = True
    """False where an installed package of the same name may be meant."""


class Project:
    def __init__(self, tree: Tree, parsed: dict[tuple[str, str], Source]) -> None:
        """Projects that share `parsed` parse a file that is the same in both only once."""
        self.tree, self._parsed = tree, parsed
        self._sources: dict[str, Source | None] = {}

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            text = self.tree.text(path) if path.endswith(".py") else None
            self._sources[path] = None if text is None else self._parsed.setdefault((path, text), Source(path, text))
        return self._sources[path]

    @property
    def unparsed(self) -> list[Source]:
        """The files that a probe has tried to read so far, in vain."""
        return [
            source
            for path, source in [*self._sources.items()]
            if source and source.failed_to_parse and self.is_code(path)
        ]

    def is_code(self, path: str) -> bool:
        """False for a specimen, and for a file among the tests that is no test and that nothing imports."""
        if is_specimen(path):
            return False
        if not is_among_tests(path) or is_test_module(path):
            return True
        return posixpath.basename(stem_of(path)) in self._imported

    def file_of(self, stem: str) -> str | None:
        files = (posixpath.join(stem, "__init__.py"), f"{stem}.py")
        return next((path for path in files if path in self.tree.entries), None)

    def has(self, stem: str) -> bool:
        return stem in self._folders or f"{stem}.py" in self.tree.entries

    def is_package(self, folder: str) -> bool:
        return posixpath.join(folder, "__init__.py") in self.tree.entries

    def top(self, name: str, importer: str) -> Module | None:
        """What `import name` finds in this tree. The nearest root wins, and a module wins over a bare folder."""
        if name in sys.stdlib_module_names:
            return None
        near = [root for folder in ancestors(importer) for root in (folder, posixpath.join(folder, "src"))]
        roots = [root for root in near if not root or not self.is_package(root)]
        places = [(root, stem) for root in roots if f"{(stem := posixpath.join(root, name))}.py" != importer]
        for root, stem in places:
            if self.file_of(stem):
                return Module(stem, root in self._roots or importer.startswith(f"{stem}/"))
        far = [stem for root in self._roots if self.is_package(stem := posixpath.join(root, name))]
        if len(far) == 1:
            return Module(far[0], sure=False)
        return next((Module(stem) for _, stem in places if stem in self._folders), None)

    def may_be_built(self, stem: str) -> bool:
        """Whether a module that is not in the tree may appear by a build, a link or a submodule."""
        folder, name = posixpath.split(stem)
        entries = self.tree.entries
        if re.search(r"^_*version_*$|_pb2(_grpc)?$", name) or any(path in entries for path in (stem, *ancestors(stem))):
            return True
        if any(path.startswith(f"{stem}.") and path.endswith(_BUILT_FROM) for path in entries):
            return True
        if any(path.endswith(_NATIVE) and (name.startswith("_") or f"/{name}" in f"/{path}") for path in entries):
            return True
        named = rf"\b{re.escape(posixpath.basename(folder))}[./]{name}\b(?!:)"
        ignored = is_ignored(self.tree, stem, (".py", "/__init__.py"))
        return ignored or bool(folder and re.search(named, self._texts(_BUILD)))

    def declares(self, name: str) -> bool:
        """Whether a list of dependencies names it."""
        word = name.replace("_", "[-_.]")
        return bool(re.search(rf"(?im)(^|[\"'])\s*(py|python-)?{word}\s*([<>=~!\[;@\"']|$)", self.manifests))

    def mentions(self, word: str, pattern: str) -> list[tuple[str, int]]:
        """Path and line of each match in Python code. `word` is in every match, and spares a slow search."""
        return [
            (path, line)
            for path in self.tree.files_with([word], "*.py", "*.pyi")
            for line, text in enumerate((self.tree.text(path) or "").split("\n"), 1)
            if word in text and re.search(pattern, text)
        ]

    def imports_of(self, module: str) -> list[tuple[str, int]]:
        return self.mentions(module, rf"^\s*(from +|import +(.*, *)?){module}\b")

    @cached_property
    def manifests(self) -> str:
        return self._texts(_MANIFEST)

    @cached_property
    def is_packaged(self) -> bool:
        return bool(re.search(r"\[build-system\]|\bsetup\(|\[metadata\]", self.manifests))

    @cached_property
    def defers_annotations(self) -> bool:
        """Whether it needs Python 3.14 or later, which evaluates annotations only on demand."""
        return bool(re.search(r"python\w*[\"']? *= *[\"']?[>=~^ ]+3\.(1[4-9]|[2-9]\d)", self.manifests))

    def _texts(self, pattern: re.Pattern[str]) -> str:
        chosen = (path for path in self.tree.entries if pattern.search(path) and not paths.is_test(path))
        return "\n".join(self.tree.text(path) or "" for path in chosen)

    @cached_property
    def _imported(self) -> set[str]:
        """Every word on the import lines of the tests."""
        texts = (source.text for path in self.tree.entries if is_test_module(path) and (source := self.source(path)))
        rows = (row for text in texts for row in re.findall(r"^ *(?:from|import) .*", text, re.MULTILINE))
        return set(re.findall(r"\w+", " ".join(rows)))

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.tree.entries if path.endswith(".py") for folder in ancestors(path)}

    @cached_property
    def _roots(self) -> set[str]:
        manifests = (path for path in self.tree.entries if _MANIFEST.search(path))
        homes = {
            "",
            *(posixpath.dirname(path) for path in manifests if not paths.is_test(path) and not is_specimen(path)),
        }
        return {posixpath.join(home, inner).rstrip("/") for home in homes for inner in ("", "src", "lib")}


def stem_of(path: str) -> str:
    return path.removesuffix(".py").removesuffix("__init__").removesuffix("/")


def outside_packages(tree: Tree, path: str) -> str:
    """The path as far as its outermost package. Further in, `tools/` or `tasks.py` is a module like any other."""
    packages = [f"{folder}/" for folder in ancestors(path) if f"{folder}/__init__.py" in tree.entries]
    return packages[-1] if packages else path


def projects(context: ProbeContext) -> tuple[Project, Project]:
    """Base and head. Ask through `ProbeContext.shared`."""
    parsed: dict[tuple[str, str], Source] = {}
    return Project(context.diff.base, parsed), Project(context.diff.head, parsed)


def changed(context: ProbeContext) -> list[tuple[Source | None, Source | None]]:
    """Each changed Python file, before and after."""
    base, head = context.shared(projects)
    pairs = ((base.source(file.old_path), head.source(file.path), file) for file in context.files)
    return [(old, new) for old, new, file in pairs if (old or new) and (head if new else base).is_code(file.path)]
