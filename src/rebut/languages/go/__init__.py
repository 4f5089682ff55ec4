"""Go."""

import os
from pathlib import Path

from rebut.core.job import CACHE
from rebut.languages.go.syntax import SYNTAX
from rebut.languages.language import DEBUG_NOTE, Build, Language, Packages
from rebut.languages.machine import Toolchain
from rebut.languages.side import Side, within
from rebut.languages.suite import for_each
from rebut.languages.syntax.analysis import analysis_of
from rebut.languages.tools import Mount, Tools


def _tools(side: Side, folder: str) -> Tools:
    first = os.environ.get("GOPATH", "").split(os.pathsep)[0]
    modules = Path(os.environ.get("GOMODCACHE") or Path(first or Path.home() / "go", "pkg/mod"))
    variables = {"GOCACHE": f"{CACHE}/go", "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    tools = side.machine.toolchain(Toolchain("go", ["env", "GOROOT"], "bin/go")) + Tools(variables=variables)
    if not modules.is_dir():
        return tools
    return tools + Tools([Mount(modules, "<go modules>")], variables={"GOMODCACHE": str(modules)})


LANGUAGE = Language(
    "Go",
    manifest=r"go\.mod",
    tools=_tools,
    build=lambda side, one: Build(warm=within(one.folder, "go test -run '^$' ./..."), is_portable=True),
    suites=for_each(lambda side, folder: "go test ./..." if side.has(folder, "go.mod") else None),
    packages=Packages(
        "go.mod", r"downloading (\S+) v[\s\S]*GOPROXY=off|(\S+)@v\S+: module lookup disabled", "go mod download"
    ),
    analysis=analysis_of(SYNTAX),
    breakpoint=r"^\s*runtime\.Breakpoint\(\)",
    debug_output=rf"^\s*(fmt\.Print(ln|f)|println)\(\"{DEBUG_NOTE}",
)
