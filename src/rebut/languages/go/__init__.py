"""Go."""

from rebut.languages.go import checks, downloads, environment, modules, results, scripts, suites
from rebut.languages.go.disabling import DISABLING
from rebut.languages.go.syntax import SYNTAX
from rebut.languages.language import DEBUG_NOTE, Language, Packages
from rebut.languages.syntax.analysis import analysis_of

LANGUAGE = Language(
    "Go",
    manifest=r"go\.(mod|work)",
    settings=r"go\.(work\.)?sum|\.golangci\.\w+|staticcheck\.conf",
    compiles=lambda tree, folder: ["C"] * modules.has_cgo(tree, folder),
    needs=modules.needs,
    embeds=modules.embeds,
    tools=environment.tools,
    need=downloads.need,
    packages=Packages(
        "go.mod",
        rf"downloading (\S+) v[\s\S]*(?:{environment.NOT_DOWNLOADED})|(\S+)@v\S+: .*(?:{environment.NOT_DOWNLOADED})",
        environment.DOWNLOAD,
    ),
    build=environment.build,
    suites=suites.suites,
    read_output=results.read_output,
    checks=checks.checks,
    scripts=[scripts.SCRIPT],
    disabling=DISABLING,
    analysis=analysis_of(SYNTAX),
    breakpoint=r"^\s*runtime\.Breakpoint\(\)",
    debug_output=rf"^\s*(fmt\.Print(ln|f)|println)\(\"{DEBUG_NOTE}",
)
