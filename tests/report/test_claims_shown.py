"""What reports say of claims, screenshots and many findings, and claims as tests."""

import re
import shlex
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
import yaml
from markdown_it import MarkdownIt

from cli import one_sentence
from projects import needs_sandbox
from rebut.core.claim import Claim
from rebut.core.proof import Proof
from rebut.core.report import Report, Subject
from rebut.core.run import Run
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.report import level
from scripted import finding, says
from shop import BUG, BUGGY, FIXED
from shown import add_pictures

CODE = "ROWS = [1, 5, 9]\n\n\ndef count():\n    return len(ROWS)\n"
EXPIRE = "\n\ndef expire(limit):\n    ROWS[:] = [row for row in ROWS if row >= limit]\n    return 'Deleted'\n"
IDLE = EXPIRE.replace("ROWS[:] =", "print or")
TEST = "import unittest, logs\nclass T(unittest.TestCase):\n    def test(self): assert logs.count() == 3\n"
SHOWS = "import logs\nsaid = logs.expire(6)\nassert logs.ROWS == [9], logs.ROWS\nprint('expire(6) →', said)\n"
CLAIMS = [
    {"kind": "promise", "text": "expire deletes old rows", "script": SHOWS},
    {"kind": "preserve", "text": "count counts", "script": "import logs\nassert logs.count() == 3\n"},
    {"kind": "preserve", "text": "the nightly job", "untried": "needs a clock"},
]
SUMMARY = "demonstrated · 1 promise shown, 1 old behaviour kept, 1 test green"


@pytest.fixture
def demonstrated(repo, rebut, model, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    policy = '[gate]\nlevel = "demonstrated"\n[run]\ntest = "python -m unittest -v"\n'
    repo.commit({"logs.py": CODE, "test_logs.py": TEST, ".rebut.toml": policy})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"logs.py": CODE + EXPIRE})
    model.review = {"claims": CLAIMS} | says()
    return rebut("review", "--verbose").out


@needs_sandbox
def test_a_pass_shows_its_claims_and_a_block_tells_a_broken_one_once(demonstrated, rebut, repo, model):
    assert demonstrated.splitlines()[:4] == [
        f"PASS, {SUMMARY}",
        "  ✓ C1 expire deletes old rows   expire(6) → Deleted",
        "  ✓ Kept: C2 count counts",
        "  – C3 Not tried: the nightly job (needs a clock)",
    ]
    for verb in ("show", "status"):
        assert rebut(verb).out.splitlines()[:3] == [
            line for line in demonstrated.splitlines()[:4] if "Kept" not in line
        ]
    assert rebut("show", "--lang", "zh").out.startswith("通过，已演示 · 1 项承诺已演示、1 项原有行为得以保持")
    for style in ("markdown", "html", "yaml", "sarif"):
        out = rebut("show", "--format", style).out
        assert all(words in out for words in (*SUMMARY.split(" · "), "expire(6) → Deleted", "needs a clock")), style
    assert yaml.safe_load(rebut("show", "--format", "yaml").out)["summary"] == f"pass, {SUMMARY}"
    assert rebut("gate").out == "PASS, demonstrated: This tree passed its review.\n"
    for style in ("text", "markdown"):
        out = rebut("show", "c1", "--format", style).out
        assert re.search(r"(?s)logs\.expire\(6\).*Before the change it fails.*With the change it passes.*Deleted", out)
    one_sentence(rebut("show", "C9"), "no claim C9")
    one_sentence(rebut("show", "C3", "--proof"), "needs a clock")

    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit({"other.py": "OTHER = 1\n"})
    repo.git("rebase", "-q", "main", "work")
    assert "policy asks for the level demonstrated, which takes a run of this one" in rebut("gate").out

    repo.write({"logs.py": CODE + IDLE})
    out = rebut("review", "--profile", "probes", "--verbose").out
    assert out.startswith("BLOCK") and out.count("expire deletes old rows") == 1 and "Breaks: C1\n" in out
    assert "Proof: it passed in an earlier round, and now fails.\n" in out and "no particular place" not in out


@needs_sandbox
def test_exported_claims_pass_until_the_feature_breaks(demonstrated, rebut, repo):
    def tests():
        return subprocess.run([sys.executable, "-Bm", "unittest"], cwd=repo.root, capture_output=True, text=True)

    with Workspace(repo.root) as ws:
        current = ws.reviews.last_round()
        current.report.claims.append(Claim("C4", "preserve", "Json", "main", "kept", "", "typescript", "let a = 1"))
        ws.reviews.save_round(current)
    before, out = repo.git("status", "--short"), rebut("export", "--tests").out
    assert repo.git("status", "--short") == before
    assert re.search(
        r"(?s)C1: test_expire_deletes_old_rows\.py.*stand-alone.*C4: _claims/claim_json\.ts.*C3: needs", out
    )
    subprocess.run(shlex.split(re.search("git apply .*", out)[0]), cwd=repo.root, check=True)
    assert re.search(r"Ran 3 tests .*\s+OK", tests().stderr)
    assert rebut.review()["tests_passed"] == 3
    assert "it is in test_count_counts.py already" in rebut("export", "--tests").out
    repo.write({"logs.py": CODE + IDLE})
    assert re.findall(r"(?m)^ERROR: (\w+)", tests().stderr) == ["test_expire_deletes_old_rows"]


def claim(kind, state):
    return Claim("C1", kind, "it works", "main", state)


@pytest.mark.parametrize(
    ("reached", "facts", "why"),
    [
        ("read", {"code_ran": False}, "Only read: no code was run."),
        ("read", {"not_checked": [Message("checked.nothing-ran", why="no bwrap")]}, "could not be run (no bwrap)"),
        ("read", {"claims": [claim("promise", "untried")]}, "covers all of the change, and no run showed C1."),
        ("tested", {}, "Not demonstrated: no reviewer listed a promise"),
        ("tested", {"claims": [claim("preserve", "kept")]}, "promises nothing new"),
        ("tested", {"claims": [claim("promise", "shown"), claim("preserve", "broken")]}, "a run broke C1"),
        ("tested", {"claims": [claim("promise", "shown")]}, "a test fails or did not run"),
    ],
)
def test_a_pass_says_what_kept_it_from_the_next_level(reached, facts, why):
    report = Report(1, "r", 1, "quick", "pass", [], Subject("a", "b"), [], [], level=reached, code_ran=True)
    (said,) = level.shortfall(replace(report, **facts))
    assert why in str(said)


def test_minor_findings_take_a_line_and_those_with_one_patch_are_a_group(rebut, branch, model):
    titles = ["Negative stock", "Lost currency", "Slow import", "Wrong rounding", "Missing audit trail", "Stale cache"]
    lines = [f"{title.upper().replace(' ', '_')} = {number}" for number, title in enumerate(titles)]
    branch.write({"app.py": BUGGY} | {f"part{n}.py": f"{line}\n" for n, line in enumerate(lines)})
    model.review = says(BUG, *(finding(lines[n], f"part{n}.py", title, "P2") for n, title in enumerate(titles)))
    rebut.review()
    with Workspace(branch.root) as ws:
        current = ws.reviews.last_round()
        for at, script in ((0, "one()"), (1, "other()")):
            proof = Proof("reproduced", "it fails", "", "", "python", script, "+mended", patched=Run("passed"))
            current.report.findings[at] = replace(current.report.findings[at], proof=proof)
        ws.reviews.save_round(current)
    out = rebut("show").out
    assert all(title in out for title in titles)
    assert not any(f"{title}, on ordinary input" in out for title in titles)
    assert re.search(r"same script or patch:\n +F-002 P2 Negative stock .*\n\nShould fix", out)
    folded = "".join(re.findall(r"(?s)<details>.*?</details>", rebut("show", "--format", "markdown").out))
    assert all(f"{title}, on ordinary input" in folded for title in titles)


def test_screenshots_open_and_a_claims_words_stay_text(rebut, branch, model):
    branch.write({"app.py": FIXED})
    rebut.review()
    _, paths = add_pictures(branch.root, "<script>x</script> \x1b[2J ``` @everyone ![i](http://x.invalid) ##[error]w")
    assert f"{paths[0]} → {paths[1]}" in rebut("status").out and str(paths[0]) in rebut("show", "C1").out
    for command in ("", "C1", "--format markdown", "C1 --format markdown", "--format yaml", "--format html"):
        out = rebut("show", *command.split()).out
        assert "everyone" in out and not re.search(r"\x1b|##\[|\[screenshot", out), command
        shown = MarkdownIt().render(out) if "markdown" in command else out if "html" in command else ""
        assert not re.search('<script>x|src="http', shown), command
    with zipfile.ZipFile(rebut("export", "--format", "json").json["path"]) as archive:
        linked = re.findall(r"\]\((pictures/.*?)\)", archive.read("report.md").decode())
        assert list(map(archive.read, linked)) == [path.read_bytes() for path in paths]


def test_a_finding_without_a_proof_shows_the_runs_of_the_claim_that_it_breaks(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    rebut.review()
    with Workspace(branch.root) as ws:
        current, runs = ws.reviews.last_round(), {"head": Run("failed", 1, "it costs more"), "finding": "F-001"}
        current.report.claims = [Claim("C1", "promise", "cheaper", "main", "broken", "", "python", "buy()", **runs)]
        ws.reviews.save_round(current)
    # The page shows the runs with the claim, which the finding names.
    for style, times in (("text", [1, 1, 1]), ("markdown", [1, 1, 1]), ("html", [2, 0, 1])):
        out = rebut("show", "--format", style, "--verbose").out
        assert [out.count(words) for words in ("cheaper", "The script of C1", "it costs more")] == times, style


def test_a_pull_requests_summary_points_to_the_screenshots(rebut, forge, branch, model, tmp_path, monkeypatch):
    monkeypatch.setenv("REBUT_PICTURES", str(folder := tmp_path / "pictures"))
    monkeypatch.setenv("REBUT_PICTURES_URL", "https://ci.example/jobs/1/artifacts/")
    rebut.review("--pr", "7", "--post")
    assert not folder.exists() and "screenshots" not in forge.own()[0]
    monkeypatch.setattr("rebut.pulls.pipeline.current_report", lambda ws, current: add_pictures(branch.root)[0])
    rebut.review("--pr", "7", "--post")
    (summary,), names = forge.own(), [path.name for path in folder.iterdir()]
    assert len(names) == 2 and all(
        name in summary and name in forge.threads[0]["comments"][0]["body"] for name in names
    )
    assert "(https://ci.example/jobs/1/artifacts/)" in summary and str(tmp_path) not in summary
