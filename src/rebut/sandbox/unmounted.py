"""Where nothing can be mounted: macOS, and no sandbox at all. The copy stays where it was written."""

import json
import os
import shutil
import sys
from pathlib import Path

from rebut.core.job import OWN
from rebut.languages.machine import SYSTEM
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text
from rebut.sandbox.copy import is_direct
from rebut.sandbox.isolation import Folders, in_order, with_remedy

_MACOS = ("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Frameworks")
_MACOS_TOOLS = ("/Library/Developer", "/Applications/Xcode.app", "/opt/homebrew", "/private/var/select")
_MACOS_DATA = ("/private/var/db/dyld", "/private/var/db/timezone", "/private/etc/ssl", "/dev/fd")
# Python's `mimetypes` fails on a table that it can see and not read, and `socket` looks up names in the others.
_MACOS_TABLES = (
    "apache2/mime.types",
    "mime.types",
    "httpd/mime.types",
    "httpd/conf/mime.types",
    "protocols",
    "services",
)
_PROFILE = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero") {readable})
(allow file-read* file-write* (literal "/dev/null") {writable})
(allow network-bind network-inbound network-outbound {writable})
"""


class NoIsolation:
    name = "none"
    holds_processes = False
    keeps_paths = False

    def obstacle(self) -> Text | None:
        if sys.platform == "win32":
            return with_remedy(Message("sandbox.windows"), Message("sandbox.use-wsl"))
        return None

    def seen(self, folders: Folders) -> Folders:
        return folders

    def enclose(self, folders: Folders, tools: Tools) -> list[str]:
        for mount in in_order(tools):
            if mount.place.is_relative_to(OWN):
                _supply(mount, folders.own / mount.place.relative_to(OWN))
            elif mount.place.is_relative_to(folders.place) and (mount.access != "read" or mount.source.is_file()):
                _mirror(mount.source, mount.place, folders)
        return []


def _supply(mount: Mount, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if mount.access == "private":
        shutil.copytree(mount.source, place, symlinks=True)
    else:
        place.symlink_to(mount.source)


def _mirror(source: Path, place: Path, folders: Folders) -> None:
    """Package by package, so that a workspace's own packages lead into the copy."""
    mirror = folders.copy / place.relative_to(folders.place)
    if os.path.lexists(mirror) or not is_direct(mirror):
        return
    mirror.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        mirror.symlink_to(source)
        return
    mirror.mkdir()
    for entry in source.iterdir():
        meant = Path(os.path.normpath(place / entry.readlink())) if entry.is_symlink() else entry
        if entry.name.startswith("@") and entry.is_dir():
            _mirror(entry, place / entry.name, folders)
        elif entry.is_symlink() and meant.is_relative_to(folders.place) and "node_modules" not in meant.parts:
            (mirror / entry.name).symlink_to(os.path.relpath(meant, place))
        else:
            (mirror / entry.name).symlink_to(entry)


class SandboxExec(NoIsolation):
    name = "sandbox-exec"

    def obstacle(self) -> Text | None:
        if not shutil.which("sandbox-exec"):
            return with_remedy(Message("sandbox.no-sandbox-exec"), Message("sandbox.add-to-path"))
        return None

    def enclose(self, folders: Folders, tools: Tools) -> list[str]:
        super().enclose(folders, tools)
        system = (*SYSTEM, *_MACOS, *_MACOS_TOOLS, *_MACOS_DATA, *(f"/private/etc/{name}" for name in _MACOS_TABLES))
        readable = _under(*system, *(mount.source for mount in tools.mounts))
        caches = [mount.source for mount in tools.mounts if mount.access == "write"]
        profile = _PROFILE.format(readable=readable, writable=_under(folders.copy, folders.own, folders.tmp, *caches))
        profile += f"(deny file-read-data {_under(*tools.hidden)})\n" * bool(tools.hidden)
        profile += "(allow network-outbound system-socket mach-lookup)\n" * folders.network
        return [str(shutil.which("sandbox-exec")), "-p", profile]


def _under(*paths: str | Path) -> str:
    return " ".join(f"(subpath {json.dumps(os.path.realpath(path), ensure_ascii=False)})" for path in paths)
