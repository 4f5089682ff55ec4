"""Scripts that use an app as a person does, in a browser or at a terminal, whatever language it is written in."""

import re
import shlex
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata, resources
from importlib.util import find_spec
from pathlib import Path

from rebut.core import paths
from rebut.core.job import OWN, SCRATCH, Component
from rebut.git.tree import Tree
from rebut.languages.drive.chromium import find_chromium
from rebut.languages.language import Script
from rebut.languages.machine import Machine
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message

_NO_PLAYWRIGHT = Message(
    "problem.phrase", cause=Message("drive.no-playwright"), remedy=Message("drive.install-playwright")
)
_LIBRARY = f"{OWN}/drive"
_START = f"import sys; sys.path.insert(0, '{_LIBRARY}/'); from rebut_drive.main import main; main(*sys.argv[1:])"
_PAGE = re.compile(r"(?i)\.(html?|[jt]sx|vue|svelte|astro|erb|ejs|hbs|pug|j2|jinja2?|twig|heex|templ|jsp|cshtml|php)$")
_MAKES_PAGES = ("<html", "<form", "<button", "text/html", "import streamlit", "import gradio", "from dash ", "nicegui")
_NOTE = (
    "A `drive` script is Python that uses the app from outside and cannot import the project. With no import, it has "
    '`t = terminal("COMMAND")` for an interactive program: `t.send("text")`, `t.press("Down", "Enter")`, '
    '`t.wait_for("text")`, `t.screen`, `t.exit_code()`.'
)
_NOTE_ON_PAGES = (
    ' Try what a page does with one: `serve("COMMAND", PORT)` starts the app, `page = browse("/path")` is a Playwright '
    'page (sync), `expect` is Playwright\'s, and `screenshot("name")` keeps what it shows. '
    "Console errors and failed requests are printed."
)
_NOTE_ON_NO_BROWSER = " No browser is installed, so list a claim that needs one as untried."


def why_no_browser(machine: Machine) -> Message | None:
    if not find_spec("playwright"):
        return _NO_PLAYWRIGHT
    return None if find_chromium(machine) else _no_chromium(shlex.quote(sys.executable))


def _no_chromium(python: str) -> Message:
    remedy = Message("drive.install-chromium", python=python)
    return Message("problem.phrase", cause=Message("drive.no-chromium"), remedy=remedy)


class _Script(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        file = f"rebut_script{self.suffix}"
        # Isolated, so that no module of the project's stands in for one of its own.
        python = [str(interpreter()), "-I", "-S", "-u", "-X", "utf8", "-c", _START]
        return file, [*python, f"{SCRATCH}/{file}", str(find_chromium(side.machine) or "")]

    def tools(self, side: Side) -> Tools:
        """Of rebut's installation only the interpreter and the packages that the helpers import."""
        machine = side.machine
        tools = machine.installation(interpreter().parent.parent, "<python>") + _library()
        if (chromium := find_chromium(machine)) and not machine.is_visible(chromium):
            tools += Tools([Mount(chromium.parent, "<chromium>")])
        return tools

    def advice(self, side: Side) -> str:
        if not _has_pages(side.tree):
            return self.note
        return self.note + (_NOTE_ON_NO_BROWSER if why_no_browser(side.machine) else _NOTE_ON_PAGES)

    def standalone(self, title: str, text: str) -> str:
        return super().standalone(title, f"# Run it with `rebut try --language drive FILE`.\n{text}")


def interpreter() -> Path:
    """The one that rebut's environment was made from."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


@cache
def _library() -> Tools:
    own = (file for file in (resources.files(__name__) / "inside").iterdir() if file.name.endswith(".py"))
    files = {f"drive/rebut_drive/{file.name}": file.read_text(encoding="utf-8") for file in own}
    places = sorted({place for name in ("playwright", "pexpect", "pyte") for place in _installed(name)})
    return Tools([Mount(place, at=Path(_LIBRARY, place.name)) for place in places], files=dict(sorted(files.items())))


def _installed(name: str) -> Iterator[Path]:
    """A package, and all that it requires."""
    if not (spec := find_spec(name.lower().replace("-", "_"))) or not spec.origin:
        return
    place = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
    yield from filter(Path.exists, (place, place.with_name(f"{place.name}.libs")))
    for distribution in metadata.distributions(name=name):
        for line in distribution.requires or ():
            if "extra" not in line.partition(";")[2]:
                yield from _installed(re.split(r"[^\w-]", line)[0])


def _has_pages(tree: Tree) -> bool:
    def is_product(path: str) -> bool:
        return not (paths.is_test(path) or path.startswith(("doc/", "docs/")))

    if any(_PAGE.search(path) and is_product(path) for path in tree.entries):
        return True
    return any(paths.language(path) and is_product(path) for path in tree.files_with(list(_MAKES_PAGES)))


SCRIPT = _Script(
    "drive",
    ".drive.py",
    "python",
    obstacles={
        "no-playwright": _NO_PLAYWRIGHT,
        # Requests quote it, and hold no path of the machine.
        "no-chromium": _no_chromium("python"),
        "browser-failed": Message("drive.browser-failed"),
        "port-taken": Message("drive.port-taken"),
    },
    note=_NOTE,
)
