"""What a review loads, and what its request waits for. Timings are in `bench/`."""

import re
import threading

from projects import lean_python, needs_sandbox
from rebut.review import background
from scripted import finding, says
from shop import BUG, BUG_LINE, BUGGY, FIXED


def test_a_review_that_runs_nothing_loads_only_the_languages_that_changed(rebut, branch, model):
    branch.write({"app.py": BUGGY, "tool.go": "package tool\n"})
    result = rebut.process("review", "--no-run", python=("-v",))
    loaded = set(re.findall(r"(?m)^import '([\w.]+)'", result.err))
    assert result.code == 1 and {"rebut.languages.python", "rebut.languages.go"} <= loaded
    assert not loaded & {"rebut.languages.registry", "rebut.languages.java", "rebut.sandbox.runner"}


@needs_sandbox
def test_the_request_waits_for_hints_and_not_for_the_probes_that_run_code(rebut, branch, model, monkeypatch):
    asked, run_tests = threading.Event(), background.run_tests

    def held_back(*arguments):
        assert asked.wait(60)
        return run_tests(*arguments)

    monkeypatch.setattr(background, "run_tests", held_back)
    model.review = lambda request: asked.set() or says()
    branch.write({"app.py": f"{FIXED}\n\ndef tax(amount):\n    unused = 1\n    return amount * RATE\n"})
    assert rebut.review("--run", "--python", lean_python())["verdict"] == "block"
    prompt = model.asked("review")[0]["prompt"]
    assert "ruff F841" in prompt and "`RATE` is not defined" in prompt


def test_a_verifier_is_shown_each_line_of_code_once(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review = says(BUG, finding("def total(prices, discount=0):", title="A default hides a missing argument"))
    assert len(rebut.review()["findings"]) == 2
    assert model.asked("verify")[0]["prompt"].count(f"2:     {BUG_LINE}") == 1
