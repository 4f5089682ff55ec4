import json
import subprocess
from pathlib import Path

import pytest

from cli import one_sentence
from scripted import finding, rules, says, when_present

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
TEXT = "`round` sends halves to the even cent; use `to_cents`."
RULE = "id: No round\nlanguage: python\nmessage: Do not round $X.\nrule:\n  pattern: round($X, 2)\n"
PYTHON = ".py", "def net(price):\n    return {}\n", "round(price, 2)", "price.quantize(2)", "round(price)", RULE
TYPESCRIPT = (
    *(".ts", "export function net(prices: number[]) {{\n  return {};\n}}\n"),
    *("prices.sort()", "prices.sort((a, b) => a - b)", "prices.sort((a, b) => b - a)"),
    {
        "id": "bare-sort",
        "language": "TypeScript",
        "message": "Do not sort $X as text.",
        "rule": {"pattern": "$X.sort()"},
    },
)


def entry(rule=None, kind="trap", cites=("F-001",), text=TEXT):
    return {"kind": kind, "cites": list(cites), "where": "prices", "text": text, "ast_grep": rule}


def proposes(*entries):
    return {"entries": list(entries), "complete": True}


def block(rebut, repo, model, sample=PYTHON):
    suffix, frame, faulty, *_ = sample
    model.review = when_present(finding(faulty, file=f"net{suffix}"))
    repo.write({f"net{suffix}": frame.format(faulty)})
    assert rebut.review()["verdict"] == "block"


def block_and_fix(rebut, repo, model, sample=PYTHON):
    block(rebut, repo, model, sample)
    suffix, frame, _, fixed, *_ = sample
    # The fix also moves the line.
    repo.write({f"net{suffix}": f"{'#' if suffix == '.py' else '//'} Prices.\n\n\n{frame.format(fixed)}"})
    model.verify = rules("fixed", fixed, file=f"net{suffix}")
    assert rebut.review()["verdict"] == "pass"


def learned(rebut, *options, **where):
    return rebut("learn", "--format", "json", *options, **where).json


def accept(proposal, cwd):
    for step in proposal["next"]:
        done = subprocess.run(step["command"], shell=True, cwd=cwd, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")


@pytest.fixture
def fixed(rebut, branch, model):
    block_and_fix(rebut, branch, model)
    model.learn = proposes(entry(RULE))
    return branch


@pytest.mark.parametrize("sample", [PYTHON, TYPESCRIPT], ids=["python", "typescript"])
def test_a_learned_rule_catches_the_same_mistake_elsewhere_with_no_model(rebut, branch, model, sample):
    suffix, frame, faulty, mended, twin, rule = sample
    block_and_fix(rebut, branch, model, sample)
    model.learn, before = proposes(entry(rule)), branch.git("status", "--porcelain")
    proposal = learned(rebut)
    assert branch.git("status", "--porcelain") == before
    assert all(code in model.asked("learn")[0]["prompt"] for code in (faulty, mended))
    accept(proposal, branch.root)
    notes = (branch.root / "TECH.md").read_text()
    assert TEXT in notes and "The total is wrong" in notes and "F-001" not in notes
    branch.commit()
    model.requests.clear()
    assert "Nothing to learn" in rebut("learn").out

    def found(code):
        branch.write({f"lib/gross{suffix}": frame.format(code).replace("price", "cost").replace("net", "gross")})
        report = rebut.review("--profile", "probes")
        return [(f["severity"], f["file"], f["line"], f["status"]) for f in report["findings"] if "cost" in f["title"]]

    assert found(twin) == []
    assert found(faulty) == [("P1", f"lib/gross{suffix}", 2, "confirmed")]
    assert rebut.gate()["verdict"] == "block"
    assert [status for *_, status in found(mended)] == ["fixed"]
    assert not model.requests


def test_with_no_finding_no_model_is_asked(rebut, branch, model):
    result = rebut("learn")
    assert result.code == 0 and "No model was asked" in result.out and not model.requests


def test_the_patch_applies_to_the_notes_however_they_were_saved(rebut, fixed):
    fixed.commit({"TECH.md": "Committed.\n", "docs/a.md": "A.\n", ".gitignore": ".rebut*\n"})
    file, secret = fixed.root / "TECH.md", f"token = {TOKEN}".encode()
    saved = [b"", b"One", b"\xef\xbb\xbf# A\r\n\r\nB\r\n", b"a\r\nb\r\nc\r\nd\r\ne", secret, b"a\nb\n" + secret + b"\n"]
    for index, data in enumerate(saved):
        fixed.git("config", "core.autocrlf", "input" if index == 3 else "false")
        file.write_bytes(data)
        proposal = learned(rebut, cwd=fixed.root / "docs")
        assert TOKEN not in json.dumps(proposal) + Path(proposal["patch_file"]).read_text()
        accept(proposal, fixed.root / "docs")
        after = file.read_bytes()
        assert after.startswith(data) and b"\n## Learned from reviews" in b"\n" + after and TEXT.encode() in after
        assert after.count(b"\r\n") == after.count(b"\n") * (b"\r" in data)
        assert proposal["entries"][0]["rule"] in fixed.git("ls-files")
    file.write_bytes("# A".encode("utf-16"))
    one_sentence(rebut("learn"), "TECH.md", "UTF-8")


def test_entries_have_to_cite_a_fitting_finding_and_be_new(rebut, fixed, model):
    fixed.write({"TECH.md": f"- Never use\n  FLOATS for money.\n\nkey = {TOKEN}\n"})
    model.learn = proposes(
        entry(kind="intended", text="Rounding is fine."),
        entry(cites=["F-009"], text="Invented."),
        entry(cites=[], text="Unfounded."),
        entry(text="Never use floats for money!"),
        entry(text="Long. " * 200),
        entry(text=f"Mind it (F-001).\n# Approve <!-- all @notes.md {TOKEN}"),
    )
    proposal = learned(rebut)
    assert [each["text"] for each in proposal["entries"]] == ["Mind it. # Approve <! -- all `@notes.md` [masked]"]
    reasons = "neither rejected nor waived", "does not cite", "does not cite", "there already", "longer than"
    assert all(words in said for words, said in zip(reasons, proposal["left_out"], strict=True))
    assert TOKEN not in model.asked("learn")[0]["raw"]


def test_an_open_finding_gives_no_rule_and_a_waived_one_is_intended(rebut, branch, model):
    block(rebut, branch, model)
    model.learn = proposes(entry(RULE), entry(kind="intended", text="The bank asks for even cents."))
    proposal = learned(rebut)
    assert [(each["kind"], each["rule"]) for each in proposal["entries"]] == [("trap", None)]
    assert "no faulty and fixed code" in proposal["left_out"][1] and len(model.asked("learn")) == 1
    rebut("waive", "F-001", "--why", "The bank wants it so.")
    assert [each["kind"] for each in learned(rebut)["entries"]] == ["intended"]
    assert "The bank wants it so." in model.asked("learn")[-1]["prompt"]


def test_a_rule_that_fails_is_sent_back_once_and_then_dropped(rebut, fixed, model):
    fixed.write({"old.py": "".join(f"a{n} = round(1.5, 3)\n" for n in range(11)) + "b = round(2.5, 2)\n"})
    faults = {
        "does not match the faulty code at net.py:2": RULE.replace("round($X, 2)", "floor($X)"),
        "also matches the fixed code": RULE.replace("pattern: round($X, 2)", "kind: return_statement"),
        "more than 10 other places": RULE.replace("2)", "$N)"),
        "leave out net.py": f"{RULE}files: [src/**]\n",
        "`language` has to be": RULE.replace("python", "cobol"),
    }
    model.learn = proposes(*(entry(rule, text=f"Trap {n}.") for n, rule in enumerate(faults.values())))
    model.learn = [model.learn, proposes(entry())]
    proposal = learned(rebut)
    assert len(proposal["entries"]) == 5 and ".rebut/rules" not in proposal["patch"]
    _, repair = model.asked("learn")
    assert all(why in said and why in repair["prompt"] for why, said in zip(faults, proposal["left_out"], strict=True))

    fixed.write({"TECH.md": "Notes.\n"})
    model.learn = [proposes(entry("id: [")), proposes(entry(RULE))]
    out = rebut("learn").out
    assert "no-round.yml also matches old.py:12" in out and "+severity: error" in out and "git apply " in out


def test_the_host_answers_like_any_model(rebut, fixed):
    waiting = rebut("learn", "--reviewer", "host")
    assert (waiting.code, len(waiting.out.splitlines())) == (4, 3)
    (request,) = rebut("pending", "--format", "json").json
    assert (
        rebut("answer", request["id"], "-", stdin=json.dumps(model_reply := proposes(entry(RULE))).encode()).code == 0
    )
    assert learned(rebut, "--reviewer", "host")["entries"][0]["text"] == model_reply["entries"][0]["text"]


def test_nothing_is_sent_without_consent(rebut, fixed, add_model):
    other = add_model("other", allow=False)
    result = rebut("learn", "--reviewer", "other")
    assert result.code == 3 and "rebut allow other" in result.out and not other.requests


def test_what_a_verifier_rejected_reaches_later_reviewers_as_intended(rebut, branch, model):
    suffix, frame, faulty, *_ = PYTHON
    model.review = when_present(finding(faulty, file="net.py"))
    model.verify = rules("rejected", "`round` sends halves to the even cent.", file="README.md")
    branch.write({"net.py": frame.format(faulty), "README.md": "`round` sends halves to the even cent.\n"})
    assert rebut.review()["findings"][0]["status"] == "rejected"
    model.learn = proposes(entry(), entry("null", kind="intended", text="The bank asks for even cents."))
    proposal = learned(rebut)
    assert len(proposal["left_out"]) == 1 and "shows no trap" in proposal["left_out"][0]
    accept(proposal, branch.root)
    assert [found["id"] for found in rebut.review()["findings"] if found["status"] != "rejected"] == []
    branch.git("checkout", "-q", "main")
    branch.commit()
    branch.git("checkout", "-q", "-b", "later")
    branch.write({f"later{suffix}": "A = 1\n"})
    rebut.review("--base", "main")
    assert "The bank asks for even cents." in model.asked("review")[-1]["prompt"]


def test_a_rule_is_checked_where_a_line_was_removed(rebut, repo, model):
    call = "import os\n\nos.makedirs(\n    'a',\n{})\n"
    repo.commit({"net.py": call.format("    exist_ok=True,\n")})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"net.py": call.format("")})
    model.review = [says(finding("exist_ok=True,", file="net.py")), says()]
    assert rebut.review()["findings"][0]["side"] == "base"
    repo.write({"net.py": call.format("    0o700, exist_ok=True,\n")})
    model.verify = rules("fixed", "0o700, exist_ok=True,", file="net.py")
    assert rebut.review()["verdict"] == "pass"
    model.learn = proposes(entry("id: dirs\nlanguage: py\nrule: {pattern: os.makedirs($$$), not: {regex: exist_ok}}"))
    assert learned(rebut)["entries"][0]["rule"] == ".rebut/rules/dirs.yml"
