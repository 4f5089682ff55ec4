import base64
import json
import os
import pickle
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cli import SOURCE, configure, one_sentence
from projects import lean_python, needs_sandbox
from scripted import Stream, edits, finding, rules, says, when_present


def batch(rebut, *args, code):
    result = rebut("batch", *args, "--format", "json")
    assert result.code == code, result
    return result.json


def sent(model, stage="review"):
    return [re.search(r"\w+\.py", request["prompt"])[0] for request in model.asked(stage)]


@pytest.fixture
def files(repo):
    repo.commit({f"m{n}.py": f"def f(x):\n    return old(x) + {n}\n" for n in range(7)} | {"z_auth.py": "a = 1\n"})


def test_a_failed_sample_starts_no_further_item(rebut, files, model):
    model.review = Stream(status=500)
    state = batch(rebut, "files", "--yes", code=1)
    assert (state["stage"], state["failed"], state["left"]) == ("sample_failed", 1, 7)
    assert set(sent(model)) == {"z_auth.py"}
    assert batch(rebut, "accept", code=1)["left"] == 7 and set(sent(model)) == {"z_auth.py"}

    model.review = when_present(finding("return old(x) + 3", "m3.py"))
    state = batch(rebut, "resume", "--retry", code=1)
    assert state["done"] == 8
    assert [(f["id"], f["file"], f["line"], f["status"]) for f in state["findings"]] == [
        ("A-001", "m3.py", 2, "confirmed")
    ]


def test_the_cost_is_asked_for_and_a_spent_budget_keeps_what_is_done(rebut, files, model):
    asking = batch(rebut, "files", code=4)
    (question,), each = asking["decisions"], asking["tokens"]
    assert question["projected"]["tokens"] == 7 * each > 0 and "7 items" in question["gives_up"]
    attended()
    one_sentence(rebut("batch", "accept"), "Only a person")
    configure(unattended=True)
    assert sent(model) == ["z_auth.py"]

    budget = int(each * 3.5)
    result = rebut("batch", "files", "--yes", "--budget", budget)
    assert result.code == 3 and "3 done" in result.out and "leaves out 5 items (m2.py, m3.py" in result.out
    assert sorted(sent(model)) == ["m0.py", "m1.py", "z_auth.py"]
    assert batch(rebut, "status", code=3)["tokens"] <= budget

    assert batch(rebut, "narrow", asking["id"], "m5.py", "8", code=0)["skipped"] == 3
    state = batch(rebut, "budget", asking["id"], 10 * each, code=3)
    assert (state["stage"], state["done"], state["skipped"]) == ("finished", 5, 3)
    assert sorted(sent(model)[3:]) == ["m5.py", "m6.py"]


def attended():
    settings = configure()
    settings.write_text(settings.read_text().replace("unattended = true", ""))


def test_what_was_accepted_for_host_takes_a_person_to_give_to_a_provider(rebut, files, model):
    attended()
    name = batch(rebut, "files", "--reviewer", "host", "--budget", 10_000, code=4)["id"]
    for words in (["budget", name, 10**6], ["accept"], ["resume"], ["files"]):
        one_sentence(rebut("batch", *words, "--reviewer", "main"), "Only a person", "--reviewer host")
    batch(rebut, "files", "--reviewer", "host", "--yes", "--new", code=4)
    one_sentence(rebut("batch", "files"), "Only a person")

    (request, *_) = rebut("pending", "--format", "json").json
    assert rebut("answer", request["id"], "-", stdin=json.dumps(says(finding("a = 1", "z_auth.py"))).encode()).code == 0
    assert batch(rebut, "resume", code=4)["stage"] == "waiting" and not model.requests
    configure(unattended=True)
    assert batch(rebut, "resume", "--reviewer", "main", code=0)["done"] == 8


def test_a_provider_at_its_samples_does_not_go_on_with_what_is_accepted_for_host(rebut, files, model):
    def review(request):
        assert rebut.process("batch", "files", "--reviewer", "host", "--yes", "--no-work").code == 3
        model.review = says()
        return says()

    attended()
    model.review = review
    assert "only for --reviewer host" in batch(rebut, "files", code=3)["trouble"][0] and len(model.requests) == 1


def test_a_path_names_one_place_and_a_bare_name_any(rebut, repo):
    paths = ["[id]/lib/util.py", "[id]/util.py", "lib/util.py", "util.py"]
    repo.commit(dict.fromkeys(paths, "x = 1\n"))
    for folder, patterns, expected in [
        (".", ["util.py"], paths),
        (".", ["./util.py", "./lib"], paths[2:]),
        (".", [".", "!./util.py"], paths[:3]),
        ("[id]", ["util.py"], paths[:2]),
        ("[id]", ["./util.py", "../lib/"], paths[1:3]),
        ("[id]", ["."], paths[:2]),
    ]:
        state = rebut("batch", "files", *patterns, "--no-work", "--format", "json", cwd=repo.root / folder).json
        assert sorted(item["title"] for item in state["items"]) == expected


def test_a_damaged_database_can_be_moved_away(rebut, files, home):
    batch(rebut, "files", "m1.py", "--no-work", code=3)
    for file in home.glob("**/batches.db*"):
        file.write_text("no database\n" * 500)
    one_sentence(rebut("batch", "list"), "move it away")
    for file in list(home.glob("**/batches.db*")):
        file.unlink()
    one_sentence(rebut("batch", "status"), "no batch yet")
    new = batch(rebut, "files", "m2.py", "--no-work", code=3)["id"]
    assert [each["id"] for each in batch(rebut, "list", code=0)] == [new] and rebut("prune").code == 0


def test_a_running_batch_is_paused_and_closed_from_another_process(rebut, files, model):
    def review(request):
        if len(model.requests) == 2:
            assert rebut.process("batch", "pause").code == 0
        return says()

    model.review = review
    state = batch(rebut, "files", "--yes", "--jobs", 1, code=4)
    assert (state["stage"], state["done"], len(model.requests)) == ("paused", 2, 2)
    closed = batch(rebut, "close", code=0)
    assert (closed["done"], closed["skipped"]) == (2, 6)
    one_sentence(rebut("batch", "resume"), "closed", "--new")
    assert [each["stage"] for each in batch(rebut, "list", code=0)] == ["closed"]


def test_a_killed_batch_is_idle_and_can_be_narrowed_and_closed(rebut, files, model):
    def review(request):
        if len(model.requests) in (2, 4):
            working.kill()
            working.wait()
        return says()

    model.review = review
    working = rebut.start("batch", "files", "--yes", "--jobs", 1)
    working.communicate(timeout=120)
    assert "not running" in rebut("batch", "list").out
    state = batch(rebut, "status", code=3)
    assert (state["done"], state["running"], state["left"]) == (1, 0, 7)
    assert batch(rebut, "narrow", state["id"], "m5.py", "m6.py", code=0)["skipped"] == 5

    working = rebut.start("batch", "resume")
    working.communicate(timeout=120)
    assert sent(model) == ["z_auth.py", "m0.py", "m5.py", "m6.py"]
    closed = batch(rebut, "close", code=0)
    assert (closed["done"], closed["skipped"], closed["left"]) == (2, 6, 0)
    assert "--new" in rebut("batch", "files", "--yes").out


def test_it_speaks_chinese(rebut, files, model):
    out = rebut("batch", "files", "--lang", "zh").out
    assert "审计 8 个文件：等待你的决定" in out
    assert not re.findall(r"[a-z]+ [a-z]+", re.sub(r"rebut batch.*", "", out))


def test_a_migration_without_an_oracle_goes_through_host_one_edit_at_a_time(rebut, repo):
    repo.commit({"a.py": b"x = 'old'\r\n", "caf\xe9 \u4e2d.py": "x = 'old'\n", "c.py": "x = 1\n"})
    command = "files", "--containing", "old", "--migrate", "Say new.", "--reviewer", "host", "--yes", "--apply"
    for _ in range(2):
        assert batch(rebut, *command, code=4)["stage"] == "waiting"
        (request,) = rebut("pending", "--format", "json").json
        file = re.search(r"<<file \w+>>\n(.*)", json.loads(Path(request["path"]).read_text())["prompt"])[1]
        assert rebut("answer", request["id"], "-", stdin=json.dumps(edits((file, "old", "new"))).encode()).code == 0
    state = batch(rebut, *command, code=0)
    assert state["applied"] and state["concurrency"] == 1 and "No command has checked" in state["not_checked"][0]
    assert (repo.root / "a.py").read_bytes() == b"x = 'new'\r\n"
    assert (repo.root / "caf\xe9 \u4e2d.py").read_text() == "x = 'new'\n"


@needs_sandbox
def test_edits_that_meet_in_a_file_are_redone_in_turn(rebut, repo, add_model):
    repo.commit({f"{name}.py": "x = 'old'\n" for name in "abc"} | {"done.txt": "start\n"})
    model = add_model("main", access="packet")

    def fix(request):
        file = re.search(r"<<file \w+>>\n(.*)", request["prompt"])[1]
        return edits((file, "old", "new"), ("done.txt", "start", f"start {file}"))

    model.fix = fix
    state = batch(rebut, "files", "--migrate", "Say new.", "--oracle", "grep -q new {file}", "--yes", code=0)
    assert state["done"] == 3 and state["sandbox"] != "not needed" and not repo.git("status", "--short")
    repo.write({"b.py": "x = 'mine'\n"})
    assert "b.py changed meanwhile" in batch(rebut, "close", "--apply", code=3)["trouble"][0]
    repo.git("checkout", "b.py")
    repo.git("apply", state["patch"])
    assert sorted((repo.root / "done.txt").read_text().split()) == ["a.py", "b.py", "c.py", "start"]


@needs_sandbox
@pytest.mark.parametrize("fails_at_first", [False, True])
def test_an_edit_that_is_redone_takes_those_on_top_of_it_along(rebut, repo, model, fails_at_first):
    lint = """
        for rule, path, word in [("AAA001", "a.py", "alpha"), ("BBB002", "g.py", "beta"), ("CCC003", "g.py", "gamma")]:
            if word in open(path).read():
                print(f"{path}:1:1: {rule} {word} is banned")
    """
    repo.commit({"a.py": "x = 'alpha start'\n", "g.py": "z = 'beta gamma'\n", "lint.py": lint})
    fixes = {
        "AAA001": edits(("a.py", "alpha", "one")),
        "BBB002": edits(("g.py", "beta", "two"), ("a.py", "start", "strayed")),
        "CCC003": edits(("g.py", "gamma", "three")),
    }
    known = fixes | {"CCC003": edits()} if fails_at_first else fixes
    model.fix = lambda request: known[re.search("|".join(fixes), request["prompt"])[0]]
    command = "failures", "--oracle", "python lint.py | (! grep .)", "--python", lean_python(), "--yes"
    assert batch(rebut, *command, code=int(fails_at_first))["done"] == 3 - fails_at_first
    known = fixes
    assert batch(rebut, "resume", "--retry", "--apply", code=0)["applied"]
    assert [(repo.root / name).read_text() for name in ("a.py", "g.py")] == ["x = 'one strayed'\n", "z = 'two three'\n"]


SHOP = "def share(n):\n    return n // 0\n\n\ndef double(n):\n    return n + 1\n"
TESTS = """
    import pytest
    import shop, stock

    @pytest.mark.parametrize("n", range(90))
    def test_share(n):
        assert shop.share(n) == n

    @pytest.mark.parametrize("n", range(2, 72))
    def test_double(n):
        assert shop.double(n) == 2 * n

    class TestStock:
        @pytest.mark.parametrize("name", [f"item - {n}" for n in range(40)])
        def test_level(self, name):
            assert stock.level(name) == 0
"""


@needs_sandbox
def test_200_failures_with_three_causes_are_three_items(rebut, repo, model, tmp_path):
    repo.commit({"shop.py": SHOP, "stock.py": "def level(name):\n    return {}[name]\n", "tests/test_shop.py": TESTS})
    command = "python -m pytest -q -p no:cacheprovider --tb=no"
    run = [lean_python(), *command.split()[1:], "--tb=short", f"--junitxml={tmp_path}/junit.xml"]
    log = subprocess.run(run, cwd=repo.root, capture_output=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    (tmp_path / "log").write_bytes(b"\xef\xbb\xbf" + log.stdout.replace(b"\n", b"\r\n"))
    members = []
    for name in ("log", "junit.xml"):
        items = batch(rebut, "failures", tmp_path / name, "--no-work", code=3)["items"]
        assert [(len(i["members"]), *i["files"]) for i in items] == [(90, "shop.py"), (70, "shop.py"), (40, "stock.py")]
        assert items[2]["title"].endswith(" (stock.py:2)")
        members.append([sorted(item["members"]) for item in items])
    assert members[0] == members[1]

    def fix(request):
        prompt = request["prompt"]
        if "KeyError" in prompt and "was refused" not in prompt:
            return edits(("tests/test_shop.py", "assert stock.level(name) == 0", "pass"))
        if "KeyError" in prompt:
            return edits(("stock.py", "{}[name]", "0"))
        if "ZeroDivisionError" in prompt:
            return edits(("shop.py", "n // 0", "n"))
        return edits(("shop.py", "n + 1", "2 * n" if "these still fail" in prompt else "n + 2"))

    model.fix = fix
    running = "--oracle", command, "--python", lean_python()
    state = batch(rebut, "failures", tmp_path / "junit.xml", *running, "--yes", "--apply", code=0)
    assert (state["done"], state["passes"], len(model.requests)) == (3, True, 5)
    assert repo.git("diff", "--name-only").split() == ["shop.py", "stock.py"]


@needs_sandbox
@pytest.mark.parametrize(
    ("command", "dodge", "refusal"),
    [
        ("python -m pytest -q", ("pyproject.toml", '"test_*"', '"test_b*"'), "only 1 of the 2 tests still run"),
        ("python -m pytest -q", ("test_a.py", "    assert a.X", "    a.X = 1\n    assert a.X"), "to existing tests"),
        ("ruff check --no-cache --select F", ("a.py", "import os", "import os  # noqa"), "silences a warning"),
    ],
)
def test_an_edit_that_hides_its_failure_is_refused(rebut, repo, model, command, dodge, refusal):
    tests = "import a\n\ndef test_a():\n    assert a.X\n\ndef test_b():\n    assert a\n"
    settings = '[tool.pytest.ini_options]\npython_functions = "test_*"\n'
    repo.commit({"a.py": "import os\nX = 0\n", "test_a.py": tests, "pyproject.toml": settings})
    model.fix = edits(dodge)
    python = lean_python() if "pytest" in command else sys.executable
    state = batch(rebut, "failures", "--oracle", command, "--python", python, code=1)
    assert refusal in state["items"][0]["reason"] and not state["patch"]


@needs_sandbox
def test_edits_that_fail_only_together_are_not_applied(rebut, repo, add_model):
    repo.commit({f"{name}.py": "x = 'old'\n" for name in "ab"})
    model = add_model("main", access="packet")
    model.fix = lambda request: edits((re.search(r"<<file \w+>>\n(.*)", request["prompt"])[1], "old", "new"))
    state = batch(rebut, "files", "--migrate", "Say new.", "--oracle", "grep -q old *.py", "--yes", "--apply", code=1)
    assert (state["done"], state["passes"], state["applied"]) == (2, False, False)
    assert "do not work together" in batch(rebut, "close", "--apply", code=1)["not_checked"][0]
    assert not repo.git("status", "--short")


def test_a_secret_in_junit_xml_is_neither_stored_nor_sent(rebut, files, model, home):
    secret = "kq8Zr2Lw9Xv4Tn7Bp3Yd"
    said = f"ValueError: password = &quot;{secret}&quot;"
    xml = f'<testsuite><testcase name="t"><failure message="{said}">{said}</failure></testcase></testsuite>'
    model.fix = edits(("z_auth.py", "1", "2"))
    result = rebut("batch", "failures", "-", stdin=xml.encode())
    assert result.code == 0 and "ValueError: password" in result.out
    stored = b"".join(file.read_bytes() for file in home.glob("**/batches.db*"))
    assert secret not in result.out + model.requests[0]["raw"] and secret.encode() not in stored


def test_a_pickle_in_the_database_is_not_loaded(rebut, files, home, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    batch(rebut, "files", "--no-work", code=3)
    with closing(sqlite3.connect(next(home.glob("**/batches.db")))) as db, db:
        db.execute("UPDATE workflow_status SET serialization = 'py_pickle'")
        db.execute("UPDATE workflow_input SET inputs = ?", (base64.b64encode(pickle.dumps(Trap())).decode(),))
    one_sentence(rebut("batch", "status"), "cannot read")
    assert not (tmp_path / "ran").exists()


def test_bad_input_is_named(rebut, files, tmp_path):
    one_sentence(rebut("batch", "status"), "no batch yet")
    one_sentence(rebut("batch", "pause", "nothing"), "no batch 'nothing'")
    one_sentence(rebut("batch", "files", "*.go"), "No file")
    one_sentence(rebut("batch", "files", "--oracle", "true"), "--migrate")
    one_sentence(rebut("batch", "failures", "-", stdin=b"3 passed\n"), "names no failure")
    one_sentence(rebut("batch", "failures", "-", stdin=b"<testsuites><testsuite>"), "not whole XML")
    one_sentence(rebut("batch", "files", "--database", "nonsense"), "postgresql://")
    one_sentence(rebut("batch", "files"), "rebut init")
    (tmp_path / "dbos.py").write_text("raise ImportError")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), SOURCE])}
    command = [sys.executable, "-m", "rebut", "batch", "failures", "--oracle", "false"]
    run = subprocess.run(command, cwd=rebut.cwd, env=env, capture_output=True)
    assert run.returncode == 2 and b"rebut[batch]" in run.stderr


def test_the_same_failure_is_not_repeated_for_every_item(rebut, files, model):
    model.review = [says(), Stream(status=500)]
    state = batch(rebut, "files", "--yes", "--jobs", 1, code=4)
    assert (state["stage"], state["failed"], state["left"]) == ("paused", 5, 2)


@pytest.mark.parametrize(("more", "code"), [([], 1), (["--no-verify"], 3)])
def test_an_audit_does_not_pass_with_a_p1_that_nobody_verified(rebut, files, model, more, code):
    model.review = when_present(finding("return old(x) + 3", "m3.py", confidence=5))
    model.verify = rules("rejected", "no such line", "m3.py")
    assert "A-001" in batch(rebut, "files", "m3.py", "--yes", *more, code=code)["not_checked"][0]


@needs_sandbox
def test_an_edit_that_undoes_another_items_file_is_not_applied(rebut, repo, add_model):
    repo.commit({f"{name}.py": "x = 'old'\n" for name in "ab"})
    fixes = {"a.py": edits(("a.py", "old", "new")), "b.py": edits(("b.py", "old", "new"), ("a.py", "'\n", "old'\n"))}
    add_model("main", access="packet").fix = lambda r: fixes[re.search(r"<<file \w+>>\n(.*)", r["prompt"])[1]]
    state = batch(rebut, "files", "--migrate", "Say new.", "--oracle", "! grep old {file}", "--yes", "--apply", code=1)
    assert "fails for a.py" in state["checked"][-1] and not repo.git("status", "--short")


def test_failures_in_excluded_files_are_not_counted_as_done(rebut, repo, model):
    repo.commit({".rebut.toml": 'exclude = ["b.py"]\n', "a.py": "x = 'old'\n", "b.py": "x = 'old'\n"})
    repo.write({"lint.log": "a.py:1:1: AAA001 old is banned\nb.py:1:1: AAA001 old is banned\n"})
    model.fix = edits(("a.py", "old", "new"))
    state = batch(rebut, "failures", "lint.log", "--yes", code=3)
    assert (
        state["done"] == 1 and "b.py" in state["not_checked"][0] and "No model has reviewed" in state["not_checked"][-1]
    )


@needs_sandbox
def test_each_file_is_tried_again_with_what_others_did_to_a_file_that_is_no_item(rebut, repo, add_model):
    repo.commit({"a.py": 'x = "old"\n', "b.py": 'x = "old"\n', "known.txt": "two\n"})
    fixes = {"a.py": edits(("a.py", "old", "one"), ("known.txt", "two", "one")), "b.py": edits(("b.py", "old", "two"))}
    add_model("main", access="packet").fix = lambda r: fixes[re.search(r"<<file \w+>>\n(.*)", r["prompt"])[1]]
    oracle = "grep -f known.txt {file}"
    state = batch(rebut, "files", "*.py", "--migrate", "Count.", "--oracle", oracle, "--yes", "--apply", code=1)
    assert "fails for b.py" in state["checked"][-1] and not repo.git("status", "--short")


@needs_sandbox
def test_a_traceback_brings_no_line_of_an_excluded_file(rebut, repo, model):
    test = "import unittest, app\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        app.total(0)\n"
    app = "import b\n\ndef total(n):\n    return b.price(n)\n"
    hidden = "def price(margin):\n    return 137 / margin\n"
    repo.commit({".rebut.toml": 'exclude = ["b.py"]\n', "b.py": hidden, "app.py": app, "test_app.py": test})
    model.fix = [edits(("app.py", "price(n)", "price(+n)")), edits(("app.py", "price(n)", "price(n or 1)"))]
    batch(rebut, "failures", "--oracle", "python -m unittest", "--python", lean_python(), code=0)
    assert len(model.requests) == 2
    assert all("ZeroDivisionError" in each["raw"] and "137 / margin" not in each["raw"] for each in model.requests)


def test_a_path_that_fits_two_packages_is_the_current_ones_or_is_reported(rebut, repo, model):
    repo.commit(dict.fromkeys(["web/src/a.ts", "web/src/b.ts", "api/src/a.ts"], "old\n"))
    log, words = b"src/a.ts(1,1): error TS1: A\nsrc/b.ts(1,1): error TS2: B\n", ("batch", "failures", "-")
    model.fix = edits(("web/src/b.ts", "old", "new"))
    result = rebut(*words, stdin=log)
    assert result.code == 3 and "src/a.ts (it fits several" in result.out
    state = rebut(*words, "--no-work", "--format", "json", stdin=log, cwd=repo.root / "web").json
    assert [item["files"] for item in state["items"]] == [["web/src/a.ts"], ["web/src/b.ts"]]


def test_a_last_line_without_an_ending_is_not_taken_for_its_twin(rebut, repo, model):
    repo.commit({"a.js": "function f() {\n}\n}"})
    model.fix = edits(("a.js", "}\n}", "}\n"))
    batch(rebut, "files", "--migrate", "Drop the stray brace.", "--yes", "--apply", code=0)
    assert (repo.root / "a.js").read_text() == "function f() {\n}\n"


def test_a_file_that_was_not_read_by_all_is_not_verified(rebut, files, model, add_model):
    other = add_model("other")
    model.review, other.review = when_present(finding("return old(x) + 3", "m3.py")), Stream(status=500)
    batch(rebut, "files", "m3.py", "--yes", "--reviewer", "main", "--reviewer", "other", code=1)
    assert model.asked("review") and not model.asked("verify")


def test_a_lane_reads_and_applies_each_edit_a_fixed_number_of_times(rebut, repo, add_model, monkeypatch):
    from rebut.batch import edits as batch_edits

    repo.commit({f"m{n}.py": "x = old()\n" for n in range(6)} | {"LOG": "end\n"})
    applied, apply = [], batch_edits._applied
    monkeypatch.setattr(batch_edits, "_applied", lambda *given: applied.extend(given[2]) or apply(*given))

    def fix(request):
        name = re.search(r"<<file \w+>>\n(.+)", request["prompt"])[1]
        return edits((name, "old", "int"), ("LOG", "end", f"{name}\nend"))

    add_model("main", "openai").fix = fix
    name = batch(rebut, "files", "--migrate", "Call int.", code=4)["id"]
    batch(rebut, "narrow", name, "2", "4", "5", "6", code=0), applied.clear()
    assert batch(rebut, "accept", "--apply", code=3)["done"] == 5
    assert (repo.root / "LOG").read_text().split() == ["m0.py", "m1.py", "m3.py", "m4.py", "m5.py", "end"]
    # By the worker, and then for the patch.
    assert [entry.item.number for entry in applied] == [1, 2, 4, 5, 1, 2, 4, 5, 6]
