"""JavaScript and TypeScript, which import each other and share their tools."""

from rebut.languages.javascript import environment, packages, syntax, tools
from rebut.languages.language import DEBUG_NOTE, Language
from rebut.languages.suite import for_each
from rebut.languages.syntax.analysis import analysis_of

LANGUAGE = Language(
    "JavaScript",
    manifest=r"package\.json|deno\.jsonc?",
    settings=r"package-lock\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock",
    tools=environment.tools,
    is_everywhere=True,
    suites=for_each(tools.test_command),
    scripts=tools.SCRIPTS,
    packages=packages.PACKAGES,
    misloaded=packages.misloaded,
    analysis=analysis_of(syntax.SYNTAX),
    breakpoint=r"^\s*debugger;?\s*$",
    debug_output=rf"^\s*console\.log\([\"'`]{DEBUG_NOTE}",
)
