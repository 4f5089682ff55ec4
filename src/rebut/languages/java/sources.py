"""What a source file is called on the JVM, and the file behind such a name."""

import posixpath
import re
from functools import lru_cache

from rebut.git.tree import Tree

SUFFIXES = (".java", ".kt", ".scala", ".groovy")
TEST_FILES = r"(^|/)src/(test[A-Z]\w*|\w+Tests?|it)/(java|kotlin|scala|groovy)/"
_NO_CODE = re.compile(r'''(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*\'''')
_DECLARED = re.compile(
    r"[{}]|((?:public\s+)?)(?:\w+\s+){0,2}?(?<![.:])\b(class|interface|enum|record|object)\s+(?!class\b)(\w+)"
)


def code_of(text: str) -> str:
    """Without comments and strings."""
    return _NO_CODE.sub(" ", text)


def package_of(text: str) -> str:
    found = re.search(r"(?m)^\s*package\s+([\w.`]+)", code_of(text))
    return found[1].replace("`", "") if found else ""


def types_in(text: str) -> list[tuple[str, str, int]]:
    """Those at the top level: the name, the words before it, and where it starts in `code_of(text)`."""
    found, depth = [], 0
    for match in _DECLARED.finditer(code_of(text)):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if match[3] and not depth:
            found.append((match[3], match[1] + match[2], match.start()))
    return found


def classes_of(path: str, text: str) -> list[str]:
    """With their package. Kotlin puts a file's functions in a class that is named after it."""
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    names = [name for name, _, _ in types_in(text)]
    if suffix == ".kt":
        names += re.findall(r'@file:JvmName\("(\w+)"', text) or [f"{stem[:1].upper()}{stem[1:]}Kt"]
    return [".".join(filter(None, (package_of(text), name))) for name in names]


@lru_cache(maxsize=8)
def by_name(tree: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in tree.entries:
        if path.endswith(SUFFIXES):
            found.setdefault(posixpath.basename(path), []).append(path)
    return found


def file_of(tree: Tree, package: str, name: str, near: str) -> str | None:
    """The file of this name in a package. Of several, the one in the folder `near`."""
    alike, ending = by_name(tree).get(name, []), posixpath.join(*package.split("."), name)
    found = [path for path in alike if package and f"/{path}".endswith(f"/{ending}")]
    found = found or [path for path in alike if package_of(tree.text(path) or "") == package]
    return min(found, key=lambda path: not path.startswith(posixpath.join(near, "src/")), default=None)
