"""The parts of the running probes that need no sandbox."""

import ast
import json

from hypothesis import given
from hypothesis import strategies as st

from rebut.core.run import Run
from rebut.languages.python.mutations import mutated, mutations
from rebut.languages.python.source import Source
from rebut.languages.python.statements import Statement
from rebut.languages.suite import REPORTS, junit_cases
from rebut.probes.running.results import LOG, read

FORMS = ["({} and\n {})", "({} + {})", "f({}, key={})", "({} if {} else 'é')", "[x for x in {} if {}]"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "é", "b['名']"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=5,
)


@given(st.sampled_from(["return {}", "é = {}", "if {}: pass", "g({})"]), EXPRESSIONS)
def test_a_mutation_is_valid_differs_and_moves_no_line(form, expression):
    source = Source("a.py", f"def f():\n    {form.format(expression)}\ndef after(): pass\n")
    function, after = source.tree.body
    statement = Statement(source, "f", function.body[0], range(2, 3), 2, True, True, False, True)
    found = mutations(statement, set(range(99)))
    assert found
    for mutation in found:
        tree = ast.parse(mutated(source.text, mutation))
        assert tree.body[1].lineno == after.lineno and ast.dump(tree) != ast.dump(source.tree)


VALUES = st.recursive(st.none() | st.integers() | st.text(max_size=5), st.lists, max_leaves=3)
KEYS = st.sampled_from(["test", "outcome", "message", "frames", "ran", "first", "seconds", "collected"])


@given(st.lists(st.dictionaries(KEYS, VALUES).map(json.dumps) | st.text(max_size=9)))
def test_whatever_else_is_in_the_log_a_failure_stands(rows):
    log = "\n".join([json.dumps({"test": "t", "outcome": "failed"}), *rows, '{"test": "t", "outcome": "passed"}'])
    results = read(Run("failed", 1, collected={LOG: log}), junit_cases)
    assert "t" in results.failed and "t" not in results.passed


def test_junit_reports_among_other_xml():
    report = """\ufeff<?xml version="1.0" encoding="UTF-8"?>\r
        <testsuites><testsuite name="cart"><testcase classname="cart" name="adds"/>
        <testcase name="later"><skipped/></testcase>
        <testcase name="sums"><error message="boom">at sum (src/cart.js:7:3) at test/cart.js:2</error></testcase>
        </testsuite></testsuites>"""
    results = read(Run("failed", 1, collected={REPORTS: f"<coverage/>\0<cut\0{report}\0"}), junit_cases)
    assert results.passed_tests == {"cart > adds"} and list(results.failed) == ["cart > sums"]
    assert results.failed["cart > sums"].frames[-1] == ("src/cart.js", 7)
