"""Small projects for real toolchains. Each module here lists its own in `SAMPLES`, for the tests and for `bench/`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from projects import needs
from scripted import finding, proves, rules, says

TOOLCHAINS = Path(os.environ.get("REBUT_TEST_TOOLCHAINS") or Path(tempfile.gettempdir(), "rebut-test-toolchains"))
"""Where the scripts in `.ci/toolchains` install."""
POLICY = {".rebut.toml": '[gate]\nrequire = "probes"\n'}


class Edit(NamedTuple):
    file: str
    old: str
    new: str

    def applied(self, root):
        text = (root / self.file).read_text()
        assert self.old in text, self
        (root / self.file).write_text(text.replace(self.old, self.new))


class Sample(NamedTuple):
    name: str
    is_installed: bool
    files: dict
    install: Callable[[Path, Path], dict]
    """From the project's root and an empty home, what its user would do first. Returns their variables."""
    command: str
    """The project's own test command, from its root."""
    tests: int
    sound: Edit
    """Of code that the tests run. For the last 0 in its `new`, `bench/` may put any number."""
    broken: Edit
    broken_test: str
    weakened: Edit
    defect: Edit
    """One that no test notices, and that `script` shows."""
    language: str
    script: str

    @property
    def marks(self):
        return needs(self.is_installed, f"the toolchain of {self.name}: see .ci/toolchains")

    def start(self, repo, home, monkeypatch):
        repo.commit(POLICY | self.files)
        for name, value in self.install(repo.root, home).items():
            monkeypatch.setenv(name, str(value))
        repo.commit()
        repo.git("checkout", "-q", "-b", "work")


def run_whole(sample, repo, rebut, model):
    """The tests run, a finding is proven, a broken test blocks and a weakened one is reported."""
    sample.defect.applied(repo.root)
    model.review = says(finding(sample.defect.new.strip().split("\n")[0], sample.defect.file))
    model.prove = proves(sample.script, sample.language)
    model.verify = rules("confirmed")
    report = rebut.review("--run")
    assert f"Tests on the change: {sample.tests} passed, 0 failed." in report["checked"], report
    assert [f["proven"] for f in report["findings"] if f["severity"] == "P1"] == [True], report

    repo.git("checkout", "-q", "--", ".")
    sample.broken.applied(repo.root)
    sample.weakened.applied(repo.root)
    report = rebut.review("--run", "--profile", "probes", "--new")
    by_probe = {source: f for f in report["findings"] for source in f["sources"]}
    assert report["verdict"] == "block" and {"probe/test-broke", "probe/weakened-test"} <= by_probe.keys(), report
    broke = by_probe["probe/test-broke"]
    assert (broke["severity"], broke["file"]) == ("P1", sample.broken.file) and sample.broken_test in broke[
        "description"
    ]
