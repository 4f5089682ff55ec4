"""Which CMakeLists.txt and Makefiles make a component, and which components use each other."""

import posixpath
import re
from functools import lru_cache

from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors

CMAKE = "CMakeLists.txt"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
TEMPLATES = ("Makefile.am", "Makefile.in")
NAMES = (CMAKE, *MAKEFILES, *TEMPLATES)
SOURCES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm")
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp", ".def")
TEST_FILES = (
    r"(^|/)(test[_-][^/]*|check_[^/]*|(unit_?)?tests?|[^/]*([_-](unit)?tests?|[a-z]Tests?)|[Tt]est[A-Z][^/]*)"
    r"\.(c|cc|cpp|cxx)$"
)
_OTHERS = ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle")
_COMPILES = (
    r"(?m)\$[({](CC|CXX|(LINK|COMPILE)\.c\w*)[)}]|^\t[@-]*(gcc|g\+\+|clang(\+\+)?|cc|c\+\+)(-\d+)? "
    r"|^(?!\t)(.*\.o\b|(override +)?C(XX)?FLAGS\s*[+:?]?=)"
)
_ANY_FOLDER = r'add_subdirectory\s*\(\s*"?\$\{\w+\}["\s)]|wildcard +\*/'
_HAS_TESTS = r"(?i)\b(add_test|enable_testing|\w+_discover_tests|gtest_add_tests)\s*\(|\binclude\s*\(\s*CTest\b"


def is_manifest(tree: Tree, path: str) -> bool:
    folder, name = posixpath.split(path)
    if not builds(tree, folder, name):
        return False
    above = [(one, file) for one in ancestors(folder) for file in NAMES if posixpath.join(one, file) in tree.entries]
    if name == CMAKE and not re.search(r"(?i)\bproject\s*\(", rules(tree, path)):
        return not any(file == CMAKE for _, file in above)
    named = rf"(?<![\w.-]){re.escape(posixpath.basename(folder))}(?![\w.-])|{_ANY_FOLDER}"
    return not (
        any(re.search(named, rules(tree, posixpath.join(*one)), re.IGNORECASE) for one in above)
        and any(builds(tree, *one) for one in above)
    )


def needs(tree: Tree, folders: list[str]) -> dict[str, set[Component]]:
    """Those into whose folders its build files point."""

    def holder(path: str) -> str | None:
        return next((folder for folder in ancestors(f"{path}/x") if folder in folders), None)

    found: dict[str, set[Component]] = {}
    for path in tree.entries if folders[1:] else ():
        if is_build_file(path) and (user := holder(here := posixpath.dirname(path))) is not None:
            words = re.findall(r"(?:(?<![\w./-])|(?<=-[IL])|(?<=[})]/))[\w.][\w./-]*", rules(tree, path))
            places = {posixpath.normpath(posixpath.join(here, word)) for word in words}
            used = (holder(one) for one in places if one in tree.entries or one in _with_code(tree))
            found.setdefault(user, set()).update(Component(one, "C") for one in used if one is not None)
    return found


def is_build_file(path: str) -> bool:
    return posixpath.basename(path) in NAMES or path.endswith((".cmake", ".mk"))


def rules(tree: Tree, path: str) -> str:
    """A build file without its comments, and with continued lines joined."""
    return re.sub(r"(?ms)#\[(=*)\[.*?\]\1\]|(?:^|(?<=\s))#[^\n]*|\\\n", "", tree.text(path) or "")


def below(tree: Tree, folder: str) -> list[str]:
    return [path for path in tree.entries if not folder or path.startswith(f"{folder}/")]


def cmake_rules(tree: Tree, folder: str) -> str:
    """Those of the top file first."""
    files = (path for path in below(tree, folder) if path.endswith((CMAKE, ".cmake")))
    own = (path for path in files if not re.search(r"(?i)(^|/)(vendor|(third|3rd)[_-]?party|extern(al)?)/", path))
    return "\n".join(rules(tree, path) for path in sorted(own, key=lambda path: path.count("/")))


def has_ctest(tree: Tree, folder: str) -> bool:
    return bool(re.search(_HAS_TESTS, cmake_rules(tree, folder)))


def make_rules(tree: Tree, folder: str, name: str) -> str:
    """With the files that it includes by their plain names."""
    text = rules(tree, posixpath.join(folder, name))
    included = (word for line in re.findall(r"(?m)^[-s]?include +(.*)", text) for word in line.split())
    return "\n".join([text, *(rules(tree, posixpath.normpath(posixpath.join(folder, one))) for one in included)])


def builds(tree: Tree, folder: str, name: str) -> bool:
    """Whether it builds C or C++, and not as a step of another language's build."""
    if name == CMAKE:
        return not any(posixpath.join(folder, one) in tree.entries for one in _OTHERS) or has_ctest(tree, folder)
    if folder not in _with_code(tree):
        return False
    if name in TEMPLATES:
        return any(posixpath.join(folder, one) in tree.entries for one in ("configure", "configure.ac"))
    text = make_rules(tree, folder, name)
    if re.search(_COMPILES, text):
        return True
    # One that only calls others may as well hold the chores of several languages.
    inner = below(tree, folder) if re.search(r"\$[({]MAKE[)}]|\bmake +-C", text) else []
    return not any(posixpath.basename(path) in _OTHERS for path in inner) and any(
        re.search(_COMPILES, make_rules(tree, *posixpath.split(path)))
        for path in inner
        if posixpath.basename(path) in MAKEFILES
    )


@lru_cache(maxsize=4)
def _with_code(tree: Tree) -> set[str]:
    return {folder for path in tree.entries if path.endswith(SOURCES + HEADERS) for folder in ancestors(path)}
