"""Rust's syntax, for the probes. A stale caller is left to the compiler, which alone can follow macros and traits."""

from rebut.languages.rust import cases, symbols
from rebut.languages.syntax.analysis import analysis_of
from rebut.languages.syntax.source import Syntax

_SYNTAX = Syntax({".rs": "rust"}, definitions=symbols.definitions, cases=cases.cases)
ANALYSIS = analysis_of(_SYNTAX)._replace(
    symbols=lambda context, source: {name: symbols.RustSymbol(found) for name, found in source.definitions.items()},
    tests=cases.tests_of,
    lost_tests=cases.lost_tests,
    follows_names=False,
)
