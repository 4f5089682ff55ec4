"""Every reviewer that has tools can run code, on its request's own trees and only while that request waits."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from cli import one_sentence
from projects import make_venv, needs_sandbox
from samples import go, rust
from scripted import Stream, finding, rules, says

CODE = "ROWS = [1, 5, 9]\n"
EXPIRE = "\n\ndef expire(limit):\n    ROWS[:] = [row for row in ROWS if row >= limit]\n"
TEST = "import unittest, logs\nclass T(unittest.TestCase):\n    def test(self): assert logs.ROWS\n"
SHOWS = "import logs\nlogs.expire(6)\nassert logs.ROWS == [9], logs.ROWS\n"


def promising(said):
    run = re.search(r"(run-\w+): it shows a promise", said)
    assert run, said
    return {"claims": [{"kind": "promise", "text": "expire deletes old rows", "run": run[1]}]} | says()


def shell(request, words, stdin=""):
    """As a reviewer might: in another folder, and with none of the review's variables."""
    line = f"{request['tools_command']} {words}"
    return subprocess.run(line, shell=True, cwd="/", env={}, input=stdin, capture_output=True, text=True, check=False)


def waiting(rebut, *flags):
    """The host's request, and a quicker way to its command."""
    assert rebut.review("--reviewer", "host", *flags)["verdict"] == "waiting"
    (pending,) = rebut("pending", "--format", "json").json
    request = json.loads(Path(pending["path"]).read_text())
    file = request["tools_command"].split()[-1]
    return request, lambda *words, stdin="": rebut("tool", file, *words, cwd="/", stdin=stdin.encode())


@pytest.fixture
def change(repo, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    repo.commit({"logs.py": CODE, "test_logs.py": TEST, ".rebut.toml": '[run]\ntest = "python -m unittest"\n'})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"logs.py": CODE + EXPIRE})


@needs_sandbox
def test_the_host_runs_scripts_on_the_frozen_trees_while_its_request_waits(change, rebut, repo, tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "limit").write_text("6")
    request, tool = waiting(rebut, "--mount", "../data")
    assert "`try SCRIPT_FILE [--language LANGUAGE] [--patch PATCH_FILE]`" in request["prompt"]
    assert str(tmp_path) not in request["prompt"]
    repo.write({"logs.py": "raise SystemExit(1)\n"})
    said = shell(request, "try -", SHOWS.replace("(6)", f"(int(open({str(data / 'limit')!r}).read()))")).stdout
    repo.write({"logs.py": CODE + EXPIRE})

    (script := tmp_path / "empty.sh").write_text("grep -q 'ROWS = .]' logs.py\n")
    patch = "--- a/logs.py\n+++ b/logs.py\n@@ -1,2 +1,2 @@\n-ROWS = [1, 5, 9]\n+ROWS = []\n \n"
    assert "With the patch it passed" in tool("try", script, "--patch", "-", stdin=patch).out
    for words in (["try"], ["try", "-", "--no-sandbox"], ["try", script, "--language=cobol"], ["shell"]):
        assert (refused := tool(*words)).code == 2 and refused.out.startswith("error: ")

    assert rebut("answer", request["id"], "-", stdin=json.dumps(promising(said)).encode()).code == 0
    one_sentence(tool("try", "-", stdin=SHOWS), "no longer waits")
    assert rebut.review("--reviewer", "host", "--mount", "../data")["level"] == "demonstrated"


@needs_sandbox
def test_a_program_is_served_by_the_review_which_masks_keys_that_the_program_lacks(
    change, rebut, repo, model, add_model, monkeypatch
):
    monkeypatch.setenv("OTHER_KEY", key := "plain words of another provider")
    add_model("other", "openai", allow=False, api_key_env="OTHER_KEY")
    repo.write({"notes.txt": f"{key}\n"})
    heard = []

    def review(request):
        heard.append(shell(request, "try -", f"print(open('notes.txt').read().upper())\n{SHOWS}").stdout)
        return promising(heard[0]) | says(finding("ROWS[:] =", "logs.py", severity="P2", script=SHOWS))

    def verify(request):
        heard.append(shell(request, "").stdout)
        return rules("rejected", "ROWS[:] =", "logs.py")(request)

    model.review, model.verify = review, verify
    report = rebut.review()
    assert report["level"] == "demonstrated", report["reasons"]
    assert "[MASKED]" in heard[0] and key.upper() not in heard[0] and "`try " in heard[1]
    assert "no longer waits" in shell(model.requests[0], "try -", SHOWS).stderr


def test_history_ends_at_the_base_and_keeps_secrets(rebut, repo, add_model, tmp_path):
    token = "ghp_" + "a1B2" * 9
    files = {"logs.py": f"ROWS = []\nTOKEN = '{token}'\n", ".rebut.toml": 'exclude = ["private/"]\n'}
    first = repo.commit(files, f"Keep rows\n\nThe order matters. {token}")
    repo.commit({"private/plan.txt": "x\n", ".env": "A=b\n"}, "Plan the merger")
    base = repo.commit({"logs.py": f"{CODE}TOKEN = '{token}'\n"}, "Add some")
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({"logs.py": CODE}, "Try it\n\nMy reasoning.")
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("config", "blame.ignoreRevsFile", "absent")
    repo.write({"notes.py": "x = 1\n"})
    calls = [("log", {}), ("blame", {"path": "logs.py"}), ("log", {"path": "private"}), ("blame", {"path": ".env"})]
    model = add_model("main", "openai")
    model.review = lambda request: says() if request["results"] else Stream(tools=[*calls, ("log", {"path": ".."})])
    rebut.review()
    log, blame, private, secret, outside = model.requests[-1]["results"]
    assert (
        re.sub(r" \d{4}-\S+", "", log)
        == f"{base[:10]} Add some\n{first[:10]} Keep rows\n    The order matters. [masked]\n"
    )
    assert blame == f"{base[:10]} Add some\n  1: {CODE}{first[:10]} Keep rows\n  2: TOKEN = '[masked]'\n"
    assert private == "(no commit)\n" and secret.startswith("error: ") and outside.startswith("error: ")

    # A patch's base is only a tree, which the revert has too.
    (patch := tmp_path / "new.patch").write_text("--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+y = 2\n")
    (repo.root / "notes.py").unlink()
    assert waiting(rebut, "--patch", patch)[1]("log").out.strip() == log.strip()


def test_dependencies_are_read_within_their_folders(rebut, repo, home, tmp_path):
    manifests = {
        "pyproject.toml": '[project]\nname = "p"\n',
        "package.json": "{}",
        ".gitignore": "node_modules\n.venv\n",
    }
    repo.commit(manifests | {"a.py": "", "a.js": "", "own/index.js": "live\n"})
    make_venv(repo.root / ".venv")
    site = next(repo.root.glob(".venv/lib/*/site-packages")).relative_to(repo.root)
    repo.write({"a.py": "x = 1\n", "a.js": "let x\n", f"{site}/py_round/core.py": "def cents():\n    pass\n"})
    stored = "node_modules/.pnpm/pad@1.0.0/node_modules/pad"
    repo.write({f"{stored}/{name}": "needle\n" for name in (".npmrc", "id_rsa", ".cache/own.js")})
    repo.write({f"{stored}/index.js": f"// needle\nconst needle = 'ghp_{'a1B2' * 9}'\n"})
    (home / "diary").write_text("needle\n")
    for link, place in {"node_modules/pad": stored, "node_modules/own": "own", f"{stored}/out": home / "diary"}.items():
        (repo.root / link).symlink_to(repo.root / place)
    _, tool = waiting(rebut, "--uncommitted")

    def read(*words):
        return tool("dependency", *words).out.strip()

    assert {"site-packages/", "stdlib/", "node_modules/"} <= set(read(".").split())
    assert read("Py-Round/core", "--line", "2") == "site-packages/py_round/core.py\n2:     pass"
    assert re.fullmatch(
        r"stdlib/json/decoder.py:\d+: class JSONDecoder.*", read("json", "--pattern", "^class .*Decoder")
    )
    assert read("node_modules/pad").split() == ["node_modules/pad/", "index.js"]
    assert read("node_modules/pad", "--pattern", "needle") == "node_modules/pad/index.js:1: // needle"
    assert "'[masked]'" in read("pad/index.js") and "not a valid pattern" in read("json", "--pattern", "(")
    for path in (
        "node_modules/own/index.js",
        "pad/out",
        "pad/.npmrc",
        "pad/id_rsa",
        "node_modules/../a.py",
        home / "diary",
    ):
        assert read(path).startswith("error: nothing"), path


@go.SAMPLES[0].marks
@rust.SAMPLES[0].marks
def test_modules_and_crates_are_found_without_their_versions(rebut, repo, home, monkeypatch):
    monkeypatch.setenv("PATH", f"{go.QUICK_GO}:{rust.under_rustup(repo.root, home)['PATH']}")
    monkeypatch.setenv("GOMODCACHE", str(home / "modules"))
    for name in ("modules/example.com/!big/pad@v1.2.0/pad.go", ".cargo/registry/src/own-1/pad-0.3.1/src/lib.rs"):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text("// Pads.\n")
    crate = '[package]\nname = "r"\nversion = "0.1.0"\n'
    repo.commit({"g/go.mod": "module g\n", "g/a.go": "package g\n", "r/Cargo.toml": crate, "r/src/lib.rs": ""})
    repo.write({"g/a.go": "package g // A.\n", "r/src/lib.rs": "// A.\n"})
    _, tool = waiting(rebut, "--uncommitted")
    assert "example.com/!big/pad@v1.2.0/pad.go\n1: // Pads." in tool("dependency", "example.com/Big/pad/pad.go").out
    assert "crates/pad-0.3.1/src/lib.rs:1: // Pads." in tool("dependency", "pad", "--pattern", "Pad").out
