"""Scripts in Go: a program that imports the project's packages, or a test in one of them."""

import posixpath
import re

from rebut.core.job import NOT_RUN, SCRATCH, Component
from rebut.git.tree import Tree
from rebut.languages.go.environment import NOT_DOWNLOADED
from rebut.languages.go.modules import Imports, resolved, sources
from rebut.languages.language import Script
from rebut.languages.side import Side
from rebut.messages import Message

_NOTE = (
    "A Go script is one file: `package main` with `func main()`, which may import the module's packages, internal ones "
    "too, and fails by a panic or `os.Exit(1)`. For private names, declare the package itself and write `func TestX(t "
    "*testing.T)`; its other test files are absent, and `// rebut: in FOLDER` chooses among packages of one name."
)

_FILE = "rebut_script.go"
# It is built in the folder that is given, and run in the root.
_RUN = f"""command -v go >/dev/null || {{ echo no-go >"{NOT_RUN}"; exit 1; }}
s="{SCRATCH}"; mkdir -p "./$1"
(cd "./$1" && %s) >"$s/built" 2>&1 || {{
  cat "$s/built"; grep -Eq '{NOT_DOWNLOADED.replace("(?:", "(")}' "$s/built" && echo no-modules >"{NOT_RUN}"; exit 1
}}
exec "$s/rebut_script" %s"""
_AS_PROGRAM = f'cp "$s/{_FILE}" . && go build -ldflags="-s -w" -o "$s/rebut_script" {_FILE}', ""
# Other tests could declare the same names, or fail to compile on one side only.
_AS_TEST = (
    f'rm -f ./*_test.go && cp "$s/{_FILE}" rebut_script_test.go && '
    'go test -c -vet=off -ldflags="-s -w" -o "$s/rebut_script"',
    "-test.v",
)


class GoScript(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        """It is placed by the head alone, so that both sides run the same."""
        head = side.compared[1]
        if re.search(r"(?m)^func (Test(?!Main\b)|Example|Fuzz)\w*\(", text) and not re.search(
            r"(?m)^func main\(", text
        ):
            steps, folder = _AS_TEST, _package_folder(text, side, component)
        elif re.search(r"\bfunc\s+main\s*\(", text):
            steps, folder = _AS_PROGRAM, _new_folder(text, head, component)
        else:
            return _FILE, ["/bin/sh", "-c", f'echo no-entry >"{NOT_RUN}"']
        return _FILE, ["/bin/sh", "-c", _RUN % steps, "sh", folder]


def _new_folder(text: str, tree: Tree, component: Component) -> str:
    """In a module that can import all that it does, and below the parent of each internal package."""
    imports = Imports(tree, component.folder)
    own = [name for name in re.findall(r'"([\w./~-]+)"', _imports(text)) if imports.module(name) is not None]
    inner = (re.match(r"(.*)/internal(/|$)", name) for name in own)
    parents = [imports.folder(found[1]) or "" for found in inner if found]
    modules = [imports.module(name) or "" for name in own]
    module = component.folder if component.folder in modules or not modules else modules[0]
    users = [one for one in dict.fromkeys(modules) if set(modules) - {one} <= _requires(tree, one)]
    return posixpath.join(max(parents, key=len, default=users[0] if users else module), "rebut_script")


def _requires(tree: Tree, folder: str) -> set[str]:
    return {one for one in resolved(tree, folder) if isinstance(one, str)}


def _imports(text: str) -> str:
    return " ".join(re.findall(r"\bimport\s*(?:\([^)]*\)|[^\n;]*)", text))


def _package_folder(text: str, side: Side, component: Component) -> str:
    """Of the packages with the name that it declares: the one that it names, else one that changed."""
    base, head = side.compared
    name, placed = _package(text), re.search(r"(?m)^\W*rebut: in (\S+)", text)
    files = [path for path in sources(head, component.folder) if not path.endswith("_test.go")]
    files += [path for one in side.layout.of("Go") if one != component for path in sources(head, one.folder)]
    holders = set(head.files_with([f"package {name}"], "*.go"))
    named = [path for path in files if path in holders and _package(head.text(path) or "") == name]
    asked = placed[1].strip("./") if placed else None
    ranked = sorted(named, key=lambda path: (posixpath.dirname(path) != asked, base.oid(path) == head.oid(path)))
    return posixpath.dirname(ranked[0]) if ranked else _new_folder(text, head, component)


def _package(text: str) -> str:
    found = re.search(r"(?m)^\s*package\s+(\w+)\s*($|;|/[/*])", text)
    return found[1].removesuffix("_test") if found else ""


SCRIPT = GoScript(
    "go",
    ".go",
    "go",
    "//",
    note=_NOTE,
    obstacles={
        "no-go": Message("go.absent"),
        "no-modules": Message("go.no-modules"),
        "no-entry": Message("go.no-entry"),
    },
)
