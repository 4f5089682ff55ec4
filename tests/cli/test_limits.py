"""Each row of docs/reference/settings.md."""

import json

import pytest

from cli import configure, one_sentence
from rebut.core.nesting import TooDeepError, shallow
from rebut.git import change
from rebut.llm.channels import api
from scripted import Stream, says
from shop import FIXED


def nested(levels):
    return "[" * levels + "]" * levels


def test_a_large_file_is_not_read(rebut, branch, model):
    branch.write({"big.py": "x = 1\n" * 840_000, "rows.csv": "1,2\n" * 1_260_000, "app.py": FIXED})
    branch.write({"film.mp4": bytes(5_000_001)})
    report = rebut.review()
    assert report["verdict"] == "inconclusive"
    large = {entry["path"]: entry["status"] for entry in report["coverage"] if entry["reason"] == "larger than 5 MB"}
    assert large == {"big.py": "failed", "rows.csv": "failed", "film.mp4": "skipped"}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (lambda: {"vendor/rows.txt": "a\n" * 250_001}, ["250,001 changed lines", "250,000"]),
        (lambda: dict.fromkeys((f"vendor/{n}.txt" for n in range(11)), "a" * 4_600_000), ["51 MB", "50"]),
        (lambda: dict.fromkeys((f"vendor/{n}.txt" for n in range(10_001)), "a\n"), ["10,001 files", "10,000"]),
    ],
    ids=["lines", "bytes", "files"],
)
def test_a_large_change_is_refused_before_anything_runs(rebut, branch, model, files, words):
    branch.write(files())
    result = rebut("review")
    one_sentence(result, *words, "--range")
    assert "probes" not in result.err and not model.asked("review") and rebut.gate()["verdict"] == "inconclusive"


def test_the_remedies_for_a_large_change_work(rebut, repo, model, monkeypatch):
    monkeypatch.setattr(change, "MAX_LINES", 10)
    repo.commit({".rebut.toml": 'exclude = ["vendor/"]\n'})
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({"a.txt": "a\n" * 10, "vendor/rows.txt": "a\n" * 50})
    repo.commit({"b.txt": "b\n" * 10})
    one_sentence(rebut("review"), "20 changed lines")
    assert [rebut.review("--range", piece)["verdict"] for piece in ("main..HEAD~", "HEAD~..HEAD")] == ["pass"] * 2
    assert rebut.gate()["verdict"] == "pass"


def test_a_large_input_is_refused(rebut, branch):
    one_sentence(rebut("review", "--patch", "-", stdin=b"a" * 50_000_001), "standard input", "50 MB")


@pytest.mark.parametrize(
    ("padding", "words"), [("a" * 4_000_000, "4,000,000"), (json.loads(nested(100)), "malformed")], ids=["long", "deep"]
)
def test_a_long_or_deep_reply_approves_nothing(rebut, branch, model, padding, words):
    model.review = lambda request: {"padding": padding} | says()
    branch.write({"app.py": FIXED})
    report = rebut.review()
    assert report["verdict"] == "inconclusive" and words in json.dumps(report["calls"])


def test_a_long_stream_is_left_at_the_limit(rebut, branch, add_model, monkeypatch):
    monkeypatch.setattr(api, "MAX_REPLY_CHARS", 1_000)
    add_model("main", "openai").review = Stream("a" * 5_000, finish=None)
    branch.write({"app.py": FIXED})
    report = rebut.review()
    assert report["verdict"] == "inconclusive" and "longer than 1,000" in report["calls"][0]["detail"]


def test_a_long_or_deep_answer_is_not_stored(rebut, branch):
    branch.write({"app.py": FIXED})
    (call,) = rebut.review("--reviewer", "host")["calls"]
    for padding, words in (
        (f'"{"a" * 4_000_000}"', "4,000,000"),
        (nested(100), "100 levels"),
        (nested(10**5), "100 l"),
    ):
        reply = f'{{"padding": {padding}, "findings": [], "verdict": "approve"}}'
        one_sentence(rebut("answer", call["id"], "-", stdin=reply.encode()), words)


@pytest.mark.parametrize("levels", [101, 100_000])
def test_deep_files_are_refused(rebut, repo, home, levels):
    one_sentence(rebut("merge", "-", stdin=nested(levels).encode()), "standard input", "100 levels")
    repo.commit({".rebut.toml": f"exclude = {nested(levels)}\n"})
    one_sentence(rebut("gate"), ".rebut.toml", "100 levels")
    settings = configure()
    (settings.parent / "roles").mkdir()
    (settings.parent / "roles/deep.md").write_text(f"---\nid: deep\ntitle: {nested(levels)}\n---\nLook.\n")
    one_sentence(rebut("roles"), "deep.md", "100 levels")
    settings.write_text(f"lang = {nested(levels)}\n")
    one_sentence(rebut("allow", "main"), "config.toml", "100 levels")


def test_nesting_is_counted_once_for_what_is_named_many_times():
    bomb = []
    for _ in range(99):
        bomb = [bomb] * 9
    assert shallow(lambda: bomb) is bomb
    with pytest.raises(TooDeepError):
        shallow(lambda: [bomb])


@pytest.mark.parametrize("terms", [600, 50_000])
def test_deep_source_is_named_and_still_read(rebut, branch, model, terms):
    branch.write({"deep.py": "x = " + " + ".join("1" * terms) + "\n"})
    report = rebut.review()
    assert any("deep.py" in line or "RecursionError" in line for line in report["reasons"] + report["not_checked"])
    assert "deep.py" in model.asked("review")[0]["prompt"]
