"""Python. Beyond the protocol, it has probes of its own, and line coverage (`statements.py` and `inside/`)."""

from rebut.languages.analysis import Analysis
from rebut.languages.files import is_among_tests, is_aside
from rebut.languages.language import Language
from rebut.languages.python import (
    callers,
    cases,
    checks,
    environment,
    loading,
    manifests,
    need,
    packages,
    project,
    suites,
    symbols,
    tools,
    unittest_output,
)
from rebut.languages.python.disabling import DISABLING
from rebut.messages import Message

LANGUAGE = Language(
    "Python",
    manifest=manifests.MANIFEST,
    is_manifest=manifests.is_manifest,
    settings=r"(uv|poetry|pdm|Pipfile)\.lock|(pytest|tox|\.?mypy)\.ini|(\.?ruff|\.?pytest|uv)\.toml|.*\.(pyx|pxd|pxi)",
    compiles=manifests.compiles,
    needs=manifests.needs,
    tools=environment.tools,
    is_everywhere=True,
    need=need.need,
    build=suites.build,
    suites=suites.suites,
    read_output=unittest_output.cases,
    checks=checks.checks,
    scripts=[tools.SCRIPT],
    disabling=DISABLING,
    packages=packages.PACKAGES,
    misloaded=loading.misloaded,
    analysis=Analysis(
        suffixes=[".py"],
        changed=project.changed,
        is_product=lambda source: not is_aside(source.path),
        is_test=is_among_tests,
        symbols=symbols.symbols_of,
        tests=cases.tests_of,
        lost_tests=cases.lost_tests,
        stale_uses=callers.stale_uses,
        stub_effects={"raises": Message("stub.raises-in-python"), "empty": Message("stub.empty-in-python")},
    ),
)
