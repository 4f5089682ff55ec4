"""The modules that a side requires and the user's module cache lacks, and how to download them."""

import posixpath
import re
import shlex
import subprocess
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rebut.git.tree import Tree
from rebut.languages.go.environment import command_only, install, not_downloaded, packages_in, without_packages
from rebut.languages.go.modules import Manifest, Pin, manifest, nearest, pins, workspace
from rebut.languages.go.toolchain import Go, chosen, is_too_old, least_version, module_cache, settings
from rebut.languages.need import Cause, Need, Recipe
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message

_SUM = re.compile(r"(?m)^(\w[\w.~/-]*) (v[\w.+-]+)(/go\.mod)? h1:\S+$")
_VERBS = ("module", "go", "require", "exclude", "replace", "use")


def need(side: Side, folder: str) -> Need | None:
    if not side.has(folder, "go.mod") or not (go := chosen(side, folder)):
        return None
    if is_too_old(go, side, folder):
        wanted = least_version(side, folder)
        versions = {(workspace(tree, folder) or manifest(tree, folder)).value("go") for tree in side.compared}
        why = Message("go.needs-toolchain", wanted=wanted, found=go.name)
        return Need("absent" if len(versions) == 1 else "different", install(folder), None, why)
    if not (lacking := not_downloaded(side.tree, folder)):
        return None
    user, cache = settings(go), module_cache()
    files = _files(side.tree, folder)
    sums = [found for path, text in files.items() if path.endswith(".sum") for found in _SUM.findall(text)]
    # Without the sum of its code, no build uses it.
    summed = {Pin(path, version) for path, version, is_manifest in sums if not is_manifest}
    lacking = {pin: direct for pin, direct in lacking.items() if pin in summed}
    if not (cause := _cause(lacking, *(set(pins(tree, folder)) for tree in side.compared))):
        return None
    unknown = (Pin(path, version) for path, version, _ in sums if not _has_manifest(cache, Pin(path, version)))
    hidden = user.get("GONOPROXY") or user.get("GOPRIVATE", "")
    if private := sorted({pin.path for pin in (*lacking, *unknown) if _matches(hidden, pin.path)}):
        return Need(cause, install(folder), None, Message("go.private", names=private))
    if not (proxies := _proxies(go, user)):
        return Need(cause, install(folder), None, Message("go.no-proxy"))
    start = shlex.quote(posixpath.join("project", folder))
    is_alone = "" if workspace(side.tree, folder) else "GOWORK=off "
    recipe = Recipe(
        {f"project/{path}": text for path, text in files.items()},
        f'export GOMODCACHE="$PWD/modules" && cd {start} && {is_alone}go mod download',
        command_only(side.machine, go),
        lambda prepared: without_packages(side, folder) + packages_in(prepared / "modules"),
        _settings(user, proxies, cache / "cache/download"),
    )
    return Need(cause, install(folder), recipe)


def _cause(lacking: dict[Pin, bool], base: set[Pin], head: set[Pin]) -> Cause | None:
    if changed := lacking.keys() & (base ^ head):
        on_both = {pin.path for pin in base} & {pin.path for pin in head}
        return "different" if any(pin.path in on_both for pin in changed) else "missing"
    # `go test` downloads only what it builds, so it is usual to lack an indirect one.
    return "absent" if any(lacking.values()) else None


def _has_manifest(cache: Path, pin: Pin) -> bool:
    with suppress(OSError):
        return (cache / "cache/download" / pin.escaped.path / "@v" / f"{pin.escaped.version}.mod").is_file()
    return False


def _files(tree: Tree, folder: str) -> dict[str, str]:
    """The manifests that Go reads to choose versions, without `toolchain` and all else that has no part in that."""
    work = workspace(tree, folder)
    mains = [manifest(tree, one) for one in (work.members if work else [folder])]
    local = [new for one in (*mains, *filter(None, [work])) for new in one.replaced.values() if isinstance(new, str)]
    read = [(one, "go.mod", "go.sum") for one in (*mains, *(manifest(tree, place) for place in local))]
    files = {}
    for one, name, sums in [*read, *([(work, "go.work", "go.work.sum")] if work else [])]:
        if nearest(tree, one.folder, name) == one.folder:
            rows = _SUM.finditer(tree.text(posixpath.join(one.folder, sums)) or "")
            files[posixpath.join(one.folder, name)] = _written(one)
            files[posixpath.join(one.folder, sums)] = "".join(f"{row[0]}\n" for row in rows)
    return files


def _written(one: Manifest) -> str:
    def quoted(word: str) -> str:
        return word if re.fullmatch(r"=>|[\w./~+-]+", word) else f'"{word}"'

    return "".join(f"{line.verb} {' '.join(map(quoted, line.words))}\n" for line in one.lines if line.verb in _VERBS)


def _matches(patterns: str, module: str) -> bool:
    """As GOPRIVATE does: a pattern matches the start of a path, part by part."""
    parts = module.split("/")
    globs = (pattern.strip().rstrip("/").split("/") for pattern in patterns.split(",") if pattern.strip())
    return any(len(glob) <= len(parts) and all(map(fnmatchcase, parts, glob)) for glob in globs)


def _proxies(go: Go, user: dict[str, str]) -> str:
    """The user's list, up to `direct`: that would turn to whichever host a module's path names."""
    if not (listed := user.get("GOPROXY", "")):
        with suppress(OSError, subprocess.TimeoutExpired):
            asked = [str(go.program), "env", "GOPROXY"]
            local = {"GOTOOLCHAIN": "local"}
            listed = subprocess.run(asked, cwd="/", env=local, capture_output=True, text=True, timeout=20).stdout
    return re.split(r"(?:^|[,|])\s*(?:direct|off)\s*(?:[,|]|$)", listed.strip())[0]


def _settings(user: dict[str, str], proxies: str, downloaded: Path) -> Tools:
    """What the user has already is taken from their cache, which is laid out as a proxy."""
    listed = f"{downloaded.as_uri()},{proxies}" if downloaded.is_absolute() and downloaded.is_dir() else proxies
    urls = [urlsplit(url if "://" in url else f"//{url}") for url in map(str.strip, re.split("[,|]", listed))]
    folders = [Path(unquote(url.path)) for url in urls if url.scheme == "file"]
    variables = {name: user[name] for name in user if name in ("GOSUMDB", "GONOSUMDB", "GOPRIVATE")}
    variables |= {"GOPROXY": listed, "GONOPROXY": "none", "GOVCS": "*:off", "GOFLAGS": "-modcacherw"}
    logins = _logins(Path(user.get("NETRC") or Path.home() / ".netrc"), {url.hostname or "" for url in urls})
    return Tools([Mount(one) for one in folders if one.is_dir()], variables=variables, files={"home/.netrc": logins})


def _logins(file: Path, hosts: set[str]) -> str:
    """The entries for these hosts alone."""
    with suppress(OSError):
        entries = re.split(r"(?:^|\s)(?=(?:machine|default|macdef)\s)", file.read_text(errors="replace"))
        named = ((re.match(r"machine\s+([^\s:]+)", entry), entry) for entry in entries)
        return "".join(f"{entry}\n" for host, entry in named if host and host[1] in hosts)
    return ""
