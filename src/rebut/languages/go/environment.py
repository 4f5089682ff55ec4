"""What a run of Go code is given, and how its build cache is filled."""

import os
import posixpath
import re
import shutil
from pathlib import Path

from rebut.core import paths
from rebut.core.job import CACHE, Component
from rebut.core.plain import digest
from rebut.git.tree import Tree
from rebut.languages.go import checks
from rebut.languages.go.modules import Pin, has_cgo, manifest, nearest, pins, workspace
from rebut.languages.go.toolchain import Go, chosen, go_path, is_too_old, least_version, module_cache, settings
from rebut.languages.language import Build, in_subshell
from rebut.languages.machine import Machine, Toolchain
from rebut.languages.side import Side, within
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message

DOWNLOAD = "go mod download"
NOT_DOWNLOADED = r"disabled by GOPROXY=off|/cache/download\b.*(?:read-only file system|operation not permitted)"

_KEPT = "CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS GOEXPERIMENT GOFIPS140 GOAMD64 GOARM64 GODEBUG"
# The others name files of the machine, may hold a secret, or change what is reported.
_KEPT_FLAGS = "tags mod race msan asan trimpath gcflags asmflags pgo p short vet timeout parallel cpu"
_PROGRAMS = ("golangci-lint", "staticcheck", "gofumpt", "gotestsum", "ginkgo")
_FOR_SCRIPTS = "testing testing/internal/testdeps encoding/json log runtime/coverage internal/coverage/cfile"


def tools(side: Side, folder: str) -> Tools:
    cache = module_cache()
    watched = [cache / "cache/download" / pin.escaped.path / "@v" for pin in pins(side.tree, folder)]
    names = sorted(pin.path for pin, is_direct in not_downloaded(side.tree, folder).items() if is_direct)
    faults = [Message("go.not-downloaded", names=names, command=install(folder))] * bool(names)
    own = Tools(
        watched=[path for path in watched if os.access(path, os.F_OK)], unwatched=[NOT_DOWNLOADED], faults=faults
    )
    return without_packages(side, folder) + packages_in(cache) + own


def not_downloaded(tree: Tree, folder: str) -> dict[Pin, bool]:
    """The requirements that neither `vendor` nor the user's cache holds, each with whether it is a direct one."""
    vendored = posixpath.join((workspace(tree, folder) or manifest(tree, folder)).folder, "vendor/modules.txt")
    if vendored in tree.entries and not re.search(r"-mod=(mod|readonly)", settings().get("GOFLAGS", "")):
        return {}
    cache, required = module_cache(), pins(tree, folder)
    return {pin: required[pin] for pin in required if not os.access(cache / "@".join(pin.escaped), os.F_OK)}


def packages_in(cache: Path) -> Tools:
    """Not `cache/vcs`, whose clones of private repositories may hold credentials."""
    folders = [*sorted(cache.glob("[!.]*.*")), cache / "cache/download"] if cache.is_absolute() else []
    mounts = [Mount(one, f"<go modules>/{one.relative_to(cache)}") for one in folders if one.is_dir()]
    return Tools(mounts, variables={"GOMODCACHE": str(cache)}) if mounts else Tools()


def command_only(machine: Machine, go: Go) -> Tools:
    variables = {"GOCACHE": f"{CACHE}/go", "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    # In each new home it would start a second process, for its counters.
    files = {"home/.config/go/telemetry/mode": "off"}
    found = [f"{go.program} ({go.name})" if go.name else str(go.program)]
    own = Tools(path=[go.program.parent], variables=variables, files=files, watched=[go.program], found=found)
    return machine.installation(go.root, "<go>") + own


def without_packages(side: Side, folder: str) -> Tools:
    if not (go := chosen(side, folder)):
        return Tools(faults=[Message("go.absent")])
    user = settings(go)
    variables = {name: user[name] for name in _KEPT.split() if name in user}
    flags = [flag for flag in user.get("GOFLAGS", "").split() if _flag_name(flag) in _KEPT_FLAGS.split()]
    variables["GOFLAGS"] = " ".join(flags + ["-buildvcs=false"] * go.is_at_least("1.18"))
    if nearest(side.tree, folder, "go.work") is not None and side.has(folder, "go.mod"):
        variables |= {} if workspace(side.tree, folder) else {"GOWORK": "off"}
    if any(has_cgo(side.tree, one.folder) for one in side.layout.of("Go")):
        # Go's cache does not notice a change to a header outside the package's folder.
        code = {p: e.oid for p, e in side.tree.entries.items() if p.endswith((".inc", ".def")) or _is_c(p)}
        variables["CGO_CPPFLAGS"] = f"{user.get('CGO_CPPFLAGS', '')} -DREBUT_SOURCES={digest(code)}".strip()
    too_old = Message("go.too-old", found=go.name, wanted=least_version(side, folder), command=install(folder))
    own = Tools(variables=variables, faults=[too_old] * is_too_old(go, side, folder))
    return _compilers(side.machine, user) + command_only(side.machine, go) + _programs(side.machine, user) + own


def install(folder: str) -> str:
    return in_subshell(folder, DOWNLOAD)


def _flag_name(flag: str) -> str:
    return flag.lstrip("-").partition("=")[0]


def _is_c(path: str) -> bool:
    return paths.language(path) in paths.LANGUAGES["c"]


def _compilers(machine: Machine, user: dict[str, str]) -> Tools:
    found = Tools()
    for name in ("CC", "CXX"):
        if (words := user.get(name, "").split()) and machine.program(Toolchain(words[0])):
            found += machine.toolchain(Toolchain(words[0])) + Tools(variables={name: user[name]})
    return found


def _programs(machine: Machine, user: dict[str, str]) -> Tools:
    """Each is one file, which `go install` may have put outside the PATH."""
    found = Tools()
    folders = os.pathsep.join([user.get("PATH", ""), user.get("GOBIN") or str(go_path() / "bin")])
    for name in _PROGRAMS:
        program = Path(shutil.which(name, path=folders) or "/").resolve()
        if program.name.startswith(name) and not program.is_relative_to(machine.repo.root):
            mounts = [] if machine.is_visible(program) else [Mount(program, f"<{name}>")]
            found += Tools(mounts, commands={name: [str(program)]}, watched=[program])
    return found


def build(side: Side, component: Component) -> Build:
    """No test runs. What does not compile is for the run of the tests to report."""
    if not side.has(component.folder, "go.mod"):
        return Build()
    # With -V the linker only prints its version: Go does not keep test binaries, so linking them would be wasted.
    steps = ["go test -ldflags=-V ./...", f"go list -e -export {_FOR_SCRIPTS}", "go tool -n covdata"]
    steps += ["go vet ./..."] * ("go vet" in checks.set_up(side.tree, component.folder))
    return Build(warm=within(component.folder, f"{{ {'; '.join(steps)}; go version; }}"), is_portable=True)
