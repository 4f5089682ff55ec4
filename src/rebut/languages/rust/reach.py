"""Whether changed lines were compiled into test programs in which a test passed."""

import re
from collections.abc import Sequence

from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.files import is_among_tests
from rebut.languages.rust import output
from rebut.languages.rust.artifacts import INPUTS, LOG, Artifact, artifacts_in, inputs_of, printed_by
from rebut.languages.rust.cfg import holds
from rebut.languages.rust.items import conditions_at
from rebut.languages.rust.manifests import crates_of, is_within, joined
from rebut.languages.suite import Lines

_STARTS_PROGRAMS = ("CARGO_BIN_EXE", "cargo_bin", "current_exe", "target/debug", "trycmd")


def reached(tree: Tree, root: str, run: Run, changed: Lines) -> dict[str, bool]:
    features: dict[str, list[list[str]]] = {}
    for artifact in _in_use(tree, root, run.collected.get(LOG, "")):
        folder = root if is_within(artifact.source, root) else ""
        for path in {
            artifact.source,
            *(joined(folder, one) for one in inputs_of(artifact, run.collected.get(INPUTS, ""))),
        }:
            features.setdefault(path, []).append(artifact.features)
    own = {path: lines for path, lines in changed.items() if path.endswith(".rs")}
    judged = {path: _is_compiled(tree.text(path) or "", lines, features.get(path, [])) for path, lines in own.items()}
    return dict.fromkeys(features, True) | judged


def _in_use(tree: Tree, root: str, log: str) -> list[Artifact]:
    crates, built = crates_of(tree), artifacts_in(log)
    ran = [
        artifact
        for section in output.sections(log)
        if (artifact := printed_by(section, built))
        if any(case.outcome == "passed" and not case.is_unit for case in output.cases(section, "", root, ended=True))
    ]
    linked = crates.with_used(one.package for one in ran)
    integrated = {one.package for one in ran if one.kind == "test"}
    started = integrated & {one.package for one in built if one.kind == "bin"}
    if started:
        started &= {crates.holder(path) for path in tree.files_with(_STARTS_PROGRAMS, "*.rs") if is_among_tests(path)}
    return ran + [
        one
        for one in built
        if (one.kind in ("lib", "custom-build") and not one.is_test and one.package in linked)
        or (one.kind == "bin" and one.package in started)
    ]


def _is_compiled(text: str, lines: Sequence[int], builds: list[list[str]]) -> bool:
    if not builds or not re.search(r"cfg\((?!test\))", text):
        return bool(builds)
    return all(
        any(all(holds(condition, features) is not False for condition in conditions) for features in builds)
        for conditions in conditions_at(text, lines)
    )
