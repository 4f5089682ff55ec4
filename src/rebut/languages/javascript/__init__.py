"""JavaScript and TypeScript, which import each other and share their tools."""

from rebut.languages.javascript import (
    building,
    checks,
    environment,
    manifest,
    need,
    packages,
    running,
    scripts,
    syntax,
    workspaces,
)
from rebut.languages.javascript.disabling import DISABLING
from rebut.languages.language import DEBUG_NOTE, Language
from rebut.languages.syntax.analysis import analysis_of

LANGUAGE = Language(
    workspaces.NAME,
    manifest=r"package\.json|deno\.jsonc?",
    is_manifest=manifest.is_manifest,
    settings=r"package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|\.yarnrc\.yml"
    r"|[jt]sconfig(\..+)?\.json|\.(babelrc|swcrc|mocharc)(\.json|\.ya?ml)?",
    needs=workspaces.needs,
    test_files=r"(^|/)(__mocks__/|test\.[cm]?[jt]sx?$)|\.test-d\.ts$",
    tools=environment.tools,
    is_everywhere=True,
    need=need.need,
    packages=packages.PACKAGES,
    misloaded=packages.misloaded,
    build=building.build,
    suites=running.suites,
    named_suite=running.named,
    checks=checks.checks,
    scripts=scripts.SCRIPTS,
    disabling=DISABLING,
    analysis=analysis_of(syntax.SYNTAX),
    breakpoint=r"^\s*debugger;?\s*$",
    debug_output=rf"^\s*console\.log\([\"'`]{DEBUG_NOTE}",
)
