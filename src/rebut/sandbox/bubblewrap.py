"""Linux: new namespaces, in which only an allow-list of paths exists."""

import os
import shutil
import subprocess
from pathlib import Path

from rebut.core.job import OWN
from rebut.languages.machine import SYSTEM
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text
from rebut.sandbox import namespaces
from rebut.sandbox.copy import is_direct
from rebut.sandbox.isolation import Folders, in_order, with_remedy

# Never root, whoever starts it: PostgreSQL and others refuse to run as root.
_ISOLATION = "--unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL --die-with-parent --new-session"
# With the launcher as process 1, bubblewrap ends only when all inside it has: nothing changes a file that is read back.
_ISOLATION += " --as-pid-1"
_ETC = "alternatives ld.so.cache ld.so.conf ld.so.conf.d ssl/certs ssl/openssl.cnf fonts mime.types os-release"
_ETC += " protocols services"
_MADE_UP = {
    "passwd": "rebut:x:1000:1000::/run/rebut/home:/bin/sh\n",
    "group": "rebut:x:1000:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
_FOR_NETWORK = "resolv.conf hosts gai.conf pki ca-certificates ssl/cert.pem"
# bubblewrap takes 9,000 arguments.
_MOST_MOUNTS = 2_000
# Behind the watch on a run, for what grows faster than it looks.
_LIMITS = ("prlimit", "--nproc=4096", "--core=0", f"--fsize={2**31}")

Words = list[str | Path]


class Bubblewrap:
    name = "bubblewrap"
    holds_processes = True
    keeps_paths = True

    def __init__(self) -> None:
        self._program = shutil.which("bwrap")
        self._overlays: dict[int, bool] = {}

    def obstacle(self) -> Text | None:
        if not self._program:
            return with_remedy(Message("sandbox.no-bubblewrap"), Message("sandbox.install-bubblewrap"))
        tried = subprocess.run([*self._system(), *_LIMITS, "true"], env={}, capture_output=True, text=True)
        if tried.returncode:
            cause = Message("sandbox.bubblewrap-fails", error=tried.stderr.strip())
            return with_remedy(cause, namespaces.remedy(self._program, tried.stderr))
        return None

    def seen(self, folders: Folders) -> Folders:
        return Folders(folders.place, Path(OWN), Path("/tmp"), folders.place)

    def enclose(self, folders: Folders, tools: Tools) -> list[str]:
        seen, words = self.seen(folders), self._system()
        for name, text in (_MADE_UP | {"empty": ""}).items():
            (folders.own / name).write_text(text)
            words += ["--ro-bind", folders.own / name, f"/etc/{name}"] * bool(text)
        for name in _FOR_NETWORK.split() if folders.network else ():
            words += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        (folders.own / "shm").mkdir()
        words += ["--share-net"] * folders.network
        words += ["--bind", folders.own / "shm", "/dev/shm"]
        words += ["--bind", folders.tmp, seen.tmp]
        words += ["--bind", folders.own, seen.own]
        words += ["--bind", folders.copy, seen.copy]
        for number, mount in enumerate(in_order(tools)):
            if _is_free(folders, mount.place):
                words += self._mount(mount, folders.own.with_name(f"layer-{number}"))
        for file in dict.fromkeys(file for file in tools.hidden if _is_free(folders, file)):
            words += ["--ro-bind", folders.own / "empty", file.resolve()]
        return [*map(str, words), "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(seen.copy), *_LIMITS]

    def _mount(self, mount: Mount, layer: Path) -> Words:
        source, place = mount.source, mount.place
        if mount.access in ("read", "write"):
            return ["--ro-bind" if mount.access == "read" else "--bind", source, place]
        if self._has_overlays(source, layer / "trial"):
            # What the user's own runs left in a cache is not the frozen code's.
            stale = [name for name in mount.caches if _is_folder(source / name)]
            return [*_overlay(source, layer, place), *_emptied(stale, layer, place)]
        if mount.access == "private":
            return ["--bind", shutil.copytree(source, layer / "copy", symlinks=True), place]
        names = [name for name in mount.caches if _is_folder(source / name)]
        if mount.needs_caches and len(entries := sorted(source.iterdir())) <= _MOST_MOUNTS:
            names += [name for name in mount.caches if not os.path.lexists(source / name)]
            return [*_one_by_one(place, entries, names), *_emptied(names, layer, place)]
        return ["--ro-bind", source, place, *_emptied(names, layer, place)]

    def _has_overlays(self, source: Path, layer: Path) -> bool:
        """That takes bubblewrap 0.11, Linux 5.11 and file systems that allow it."""
        if (device := source.stat().st_dev) not in self._overlays:
            words = [*self._system(), *_overlay(source, layer, Path("/trial")), "touch", "/trial/.rebut"]
            self._overlays[device] = not subprocess.run(words, env={}, capture_output=True).returncode
        return self._overlays[device]

    def _system(self) -> Words:
        words: Words = [str(self._program), *_ISOLATION.split(), "--hostname", "sandbox"]
        for path in [*map(Path, SYSTEM), *(Path("/etc", name) for name in _ETC.split())]:
            merged = path.is_symlink() and str(path) in SYSTEM
            words += ["--symlink", path.readlink(), path] if merged else ["--ro-bind-try", path, path]
        return [*words, "--proc", "/proc", "--dev", "/dev"]


def _is_free(folders: Folders, place: Path) -> bool:
    """A link in the copy could lead a mount elsewhere."""
    return not place.is_relative_to(folders.place) or is_direct(folders.copy / place.relative_to(folders.place))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _overlay(source: Path, layer: Path, place: Path) -> Words:
    for name in ("upper", "work"):
        (layer / name).mkdir(parents=True)
    return ["--overlay-src", source, "--overlay", layer / "upper", layer / "work", place]


def _emptied(names: list[str], layer: Path, place: Path) -> Words:
    for name in names:
        (layer / "caches" / name).mkdir(parents=True)
    return [word for name in names for word in ("--bind", layer / "caches" / name, place / name)]


def _one_by_one(place: Path, entries: list[Path], folders: list[str]) -> Words:
    """A cache is mounted on a folder, which a fresh install lacks and a read-only mount cannot be given."""
    words: Words = ["--tmpfs", place]
    for entry in entries:
        words += ["--symlink", entry.readlink()] if entry.is_symlink() else ["--ro-bind", entry]
        words.append(place / entry.name)
    return [*words, *(word for name in folders for word in ("--dir", place / name)), "--remount-ro", place]
