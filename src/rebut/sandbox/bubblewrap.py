"""Linux: new namespaces, in which only an allow-list of paths exists."""

import shutil
import subprocess
from pathlib import Path

from rebut.sandbox.copy import is_direct
from rebut.sandbox.environment import SYSTEM, Environment
from rebut.sandbox.job import SCRATCH
from rebut.sandbox.room import Room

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
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
# Behind the watch on a run, for what grows faster than it looks.
_LIMITS = ("prlimit", "--nproc=4096", "--core=0", f"--fsize={2**31}")


class Bubblewrap:
    name = "bubblewrap"
    holds_processes = True

    def __init__(self, root: Path, environment: Environment) -> None:
        self._root, self._environment = root, environment
        self._program = shutil.which("bwrap")

    def obstacle(self) -> str | None:
        if not self._program:
            return "bubblewrap is not installed; install it (`apt install bubblewrap`, `dnf install bubblewrap`)"
        tried = subprocess.run([*self._system(), *_LIMITS, "true"], env={}, capture_output=True, text=True)
        if tried.returncode:
            return (
                f"bubblewrap cannot start here ({tried.stderr.strip()}); allow unprivileged user namespaces, "
                "as docs/sandbox.md describes"
            )
        return None

    def seen(self, room: Room) -> Room:
        return Room(self._root, Path(SCRATCH).parent, Path("/tmp"))

    def enclose(self, room: Room) -> list[str]:
        seen, words = self.seen(room), self._system()
        for name, text in _MADE_UP.items():
            (room.own / name).write_text(text)
            words += ["--ro-bind", room.own / name, f"/etc/{name}"]
        (room.own / "shm").mkdir()
        words += ["--bind", room.own / "shm", "/dev/shm", "--bind", room.tmp, seen.tmp, "--bind", room.own, seen.own]
        words += ["--bind", room.copy, seen.copy]
        for path in sorted({*self._environment.readable, *self._environment.node_modules}):
            inside = path.is_relative_to(self._root)
            if not inside or is_direct(room.copy / path.relative_to(self._root)):
                words += ["--ro-bind", path, path]
        for cache in (folder / name for folder in self._environment.node_modules for name in _NODE_CACHES):
            if cache.is_dir() and is_direct(cache) and is_direct(room.copy / cache.relative_to(self._root)):
                (own := room.own / f"cache-{len(words)}").mkdir()
                words += ["--bind", own, cache]
        return [*map(str, words), "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(seen.copy), *_LIMITS]

    def _system(self) -> list[str | Path]:
        words: list[str | Path] = [str(self._program), *_ISOLATION.split(), "--hostname", "sandbox"]
        for path in [*map(Path, SYSTEM), *(Path("/etc", name) for name in _ETC.split())]:
            merged = path.is_symlink() and str(path) in SYSTEM
            words += ["--symlink", path.readlink(), path] if merged else ["--ro-bind-try", path, path]
        return [*words, "--proc", "/proc", "--dev", "/dev"]
