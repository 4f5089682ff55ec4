"""Node and the installed packages."""

import posixpath
from pathlib import Path

from rebut.languages.files import ancestors
from rebut.languages.machine import Toolchain
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools

NODE = Toolchain("node", ["-p", "process.execPath"])
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")


def tools(side: Side, folder: str) -> Tools:
    folders = node_modules(side)
    return side.machine.toolchain(NODE) + Tools(
        [Mount(one, access="overlay", caches=_CACHES, needs_caches=_stops_vite(one)) for one in folders],
        own_path=[posixpath.join(one, "node_modules/.bin") for one in ancestors(posixpath.join(folder, "x"))],
        watched=[one / name for one in folders for name in (".package-lock.json", ".modules.yaml")],
    )


def node_modules(side: Side) -> list[Path]:
    homes = {"", *(posixpath.dirname(path) for path in side.tree.entries if posixpath.basename(path) == "package.json")}
    found = (side.machine.untracked(posixpath.join(home, "node_modules")) for home in sorted(homes))
    return [folder for folder in found if folder and folder.is_dir()]


def _stops_vite(packages: Path) -> bool:
    """Vite cannot start without its cache."""
    has_vite = any((packages / name).exists() for name in ("vite", "vitest"))
    return has_vite and not (packages / ".vite-temp").exists()
