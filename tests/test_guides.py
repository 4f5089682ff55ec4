"""The guides' own commands, on real repositories with scripted models. Their output is what the guides show."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from browsing import CHROMIUM
from cli import SOURCE, Rebut, add_forge, configure
from forge_servers import TOKEN, GitHub
from guide import GUIDES, Guide
from model_servers import installed, serving
from projects import BROWSER, make_venv, needs, needs_sandbox
from rebut.config.policy import parse_policy
from rebut.setup import demo_replies
from rebut.setup.demo import make_shop
from samples.javascript import SAMPLES
from scripted import Model, Stream, rules, says, when_present
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED

needs_browser = needs(CHROMIUM, BROWSER)
DEFECT = BUG | {"description": "total([40], discount=4) gives 44, not 36."}
SCRIPT = 'from app import total\nassert total([40], discount=4) == 36\nprint("40 with a discount of 4 → 36")\n'
TEST = """
    import unittest

    from app import total

    class Total(unittest.TestCase):
        def test_sum(self):
            assert total([1, 2]) == 3
"""
WORKSPACE = next(sample for sample in SAMPLES if sample.name.startswith("pnpm"))
BACKEND = {
    "backend/pyproject.toml": '[project]\nname = "backend"\nversion = "1"\n',
    "backend/test_backend.py": "import unittest\n\nclass Api(unittest.TestCase):\n    def test_starts(self): ...\n",
}


@pytest.fixture
def guide(request, tmp_path, home, monkeypatch):
    """The page that the test is named after, with `rebut` on the PATH and nothing set that a user lacks."""
    program = home / "bin/rebut"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(SOURCE)} exec {shlex.quote(sys.executable)} -P -m rebut "$@"\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("REBUT_NO_RUN")
    followed = Guide(
        getattr(request, "param", request.node.name.removeprefix("test_").replace("_", "-")), tmp_path / "project"
    )
    yield followed
    assert len(followed.steps) == 0, "The test ended before the guide did"


@pytest.fixture
def scripted():
    model = Model()
    yield model
    model.close()


def add_provider(model):
    """As `main`, not yet allowed, and without the `unattended` that other tests have."""
    path = configure({"main": model.settings("command")})
    path.write_text(path.read_text().replace("unattended = true\n", ""))


def find_the_bug(model):
    model.review = when_present(DEFECT)
    model.verify = rules("confirmed", fix="Subtract the discount.")


def subagents(guide, printed, replies):
    """Answers each request for the host with the reply for its stage, and returns rebut's last output."""
    while request := re.search(r"Read (\S+)\.md and do what it says", printed):
        reply = json.dumps(replies[json.loads(Path(f"{request[1]}.json").read_text())["stage"]])
        printed = Rebut(guide.cwd)("answer", f"{request[1]}.md", "-", stdin=reply.encode()).out
    return printed


def test_every_guide_has_a_test():
    assert {f"test_{page.stem.replace('-', '_')}" for page in GUIDES.glob("*.md")} <= globals().keys()


@needs_sandbox
def test_agent(guide, branch, rebut, home):
    def hook(event):
        """As Claude Code starts it."""
        command = json.loads((home / ".claude/settings.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
        given = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(guide.cwd)})
        done = subprocess.run(command, shell=True, cwd=guide.cwd, input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout and json.loads(done.stdout)

    branch.git("checkout", "-q", "main")
    branch.commit({"test_app.py": TEST})
    branch.git("checkout", "-q", "-B", "work")
    branch.commit({"app.py": BUGGY})
    make_venv(branch.root / ".venv")
    (branch.root / ".git/info/exclude").write_text(".venv/\n")
    guide.cannot_run("pipx install", "it downloads packages")
    guide.run("rebut install claude")

    script = {"language": "python", "script": SCRIPT}
    patch = f"--- a/app.py\n+++ b/app.py\n@@ -2 +2 @@\n-    {BUG_LINE}\n+    {FIX_LINE}\n"
    claim = {"kind": "promise", "text": "A discount lowers the total", "finding": 1} | script
    review = says(DEFECT | script | {"patch": patch}) | {"claims": [claim]}
    verify = rules("confirmed")({"findings": [{"id": "F-001"}]})
    guide.shows(subagents(guide, guide.run("rebut review", 4), {"review": review, "verify": verify}))

    hook("UserPromptSubmit")
    branch.write({"app.py": FIXED})
    guide.shows(reason := hook("Stop")["reason"])
    command = shlex.split(reason.partition("Next: rebut ")[2], comments=True)
    guide.shows(subagents(guide, rebut(*command).out, {"review": says()}))
    assert not hook("Stop")
    guide.run("rebut gate")
    guide.run("rebut install git")


def test_pull_requests(guide, branch, scripted, tmp_path, home, monkeypatch):
    forge = GitHub(tmp_path / "forge")
    try:
        branch.commit({"app.py": BUGGY})
        forge.take(branch)
        branch.git("checkout", "-q", "main")
        branch.git("remote", "add", "origin", f"{forge.url}/team/shop.git")
        add_provider(scripted)
        add_forge("github", forge.url)
        monkeypatch.setenv("FORGE_TOKEN", TOKEN)
        find_the_bug(scripted)

        guide.run("rebut allow main", person=True)
        guide.run("rebut review --pr 7", 1)
        assert not forge.writes()
        guide.run("rebut review --pr 7 --post", 1)
        assert (len(scripted.requests), len(forge.own()), len(forge.threads)) == (2, 1, 1)
        forge.say("maya", guide.block().strip())
        guide.run("rebut review --pr 7 --post")
        assert [status[1:] for status in forge.statuses] == [("rebut", "failure"), ("rebut", "success")]
    finally:
        forge.close()

    (home / "src").mkdir()
    (home / "src/rebut").symlink_to(GUIDES.parent.parent)
    guide.run("mkdir")
    guide.run("cp")
    workflow = (branch.root / ".github/workflows/gate.yml").read_text()
    assert all(name in workflow for name in ("OWNER/rebut@COMMIT", "secrets.MAIN_KEY", "secrets.REBUT_STORE_KEY"))
    guide.cannot_run("gh secret set MAIN_KEY", "it needs github.com")
    guide.cannot_run("openssl rand -hex 32 | gh secret set REBUT_STORE_KEY", "it needs github.com")


@needs_sandbox
@needs_browser
def test_web_app(guide, scripted):
    make_shop(guide.cwd)
    add_provider(scripted)
    guide.cannot_run("pipx install", "it downloads packages")
    guide.cannot_run("sudo apt install", "it needs root and downloads packages")
    guide.run("rebut doctor")
    (guide.cwd / "../discount.drive.py").write_text(guide.block())
    guide.run("rebut try", 1)

    claims = demo_replies.to_the_change("", has_browser=True)["review"]["claims"]
    scripted.review = says() | {"claims": [claim | {"finding": None} for claim in claims]}
    page = guide.cwd / demo_replies.PAGE
    page.write_text(page.read_text().replace(demo_replies.BROKEN, demo_replies.MENDED))
    guide.run("rebut allow main", person=True)
    guide.run("rebut review")
    assert parse_policy(guide.block().encode()).gate.level == "demonstrated"


@needs_sandbox
@WORKSPACE.marks
def test_monorepo(guide, repo, rebut, home, monkeypatch):
    WORKSPACE._replace(files=WORKSPACE.files | BACKEND | {".rebut.toml": ""}).start(repo, home, monkeypatch)
    make_venv(repo.root / "backend/.venv")
    guide.run("rebut doctor --run")
    WORKSPACE.broken.applied(repo.root)
    guide.run("rebut review --profile probes", 1)
    assert "Tests on the change: 1 passed, 1 failed." in rebut("show", "--verbose").out, "backend's ran too"
    assert parse_policy(guide.block().encode()).exclude
    guide.run("rebut allow --downloads", person=True)


@pytest.fixture
def llama_cpp():
    """Skips before the guide has begun."""
    return installed("llama-cpp", "bin/llama-server", "model.gguf")


def test_local_model(llama_cpp, guide, branch, scripted, tmp_path):
    program, weights = llama_cpp
    # The real server has to accept the options. Its model is too small to review, so a scripted one takes over.
    command, _ = guide.command("llama-server")
    words = [weights if word == "model.gguf" else word for word in shlex.split(command)[1:]]
    with serving([program, *words, "--offline", "--no-warmup"], "/health", tmp_path):
        pass
    guide.run("rebut init")
    before, after = guide.block().split(":8080")
    configure().write_text(f"{before}:{scripted.port}{after}")
    scripted.review = [Stream(tools=[("read", {"path": "check.txt"})]), says()]
    guide.run("rebut doctor", person=True)
    branch.write({"app.py": BUGGY})
    guide.run("rebut allow", person=True)
    find_the_bug(scripted)
    guide.run("rebut review", 1)
    guide.cannot_run("ollama pull", "it needs Ollama, and downloads many gigabytes")
    guide.run("rebut init --preset ollama")


def catalogue(locale):
    files = Path(SOURCE, "rebut/messages", locale).glob("*.toml")
    return [text for file in files for text in tomllib.loads(file.read_text("utf-8")).values()]


def test_troubleshooting_quotes_messages_that_rebut_prints():
    quoted = re.findall(r"(?m)^### (?:… )?(.*)", (GUIDES.parent / "troubleshooting.md").read_text("utf-8"))
    printed = [re.sub(r"\{[^{}]*\}", "…", text) for text in catalogue("en")]
    assert quoted and [quote for quote in quoted if not any(quote in text for text in printed)] == []


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_messages_name_pages_that_exist(locale):
    pages = re.findall(r"docs/([\w/.-]+\.md)", " ".join(catalogue(locale)))
    assert pages and [page for page in pages if not (GUIDES.parent / page).exists()] == []


@needs_sandbox
@pytest.mark.parametrize("guide", ["../getting-started"], indirect=True)
def test_getting_started(guide, tmp_path):
    def script(prices, cents):
        text = f"from prices import cents\ngot = list(map(cents, {prices.split(', ')}))\nprint('{prices} →', got)\n"
        return {"language": "python", "script": f"{text}assert got == {cents}\n"}

    line, decimals = "    return int(float(price) * 100)", script("19.99, 0.29, 2.50", [1999, 29, 250])
    place = {"file": "prices.py", "quote": line}
    patch = "--- a/prices.py\n+++ b/prices.py\n@@ -1,2 +1,2 @@\n def cents(price):\n"
    found = {
        "title": "Some prices lose a cent",
        "description": "`int` cuts off the float's rounding error, so 19.99 becomes 1998 cents.",
        "severity": "P1",
        "confidence": 9,
        "patch": f"{patch}-{line}\n+{line.replace('int', 'round')}\n",
    }
    claims = [
        {"kind": "promise", "text": "Decimal prices become cents", "finding": 1} | decimals,
        {"kind": "preserve", "text": "Whole prices stay the same"} | script("0, 3", [0, 300]),
    ]
    review = {"findings": [found | place | decimals], "claims": claims, "verdict": "needs_changes"}
    ruling = {"id": "F-001", "status": "confirmed", "reason": "It truncates.", "evidence": [place], "proof_holds": True}
    verify = {"rulings": [ruling | {"fix": "Use `round` in place of `int`."}], "complete": True}
    approval = {"findings": [], "claims": [], "verdict": "approve"}

    guide.cwd = tmp_path
    guide.cannot_run("sudo apt", "it downloads packages")
    guide.cannot_run("pipx install", "it downloads packages")
    guide.run("git init")
    guide.cwd /= guide.command("cd ")[0].removeprefix("cd ")
    for name in ("prices.py", "test_prices.py"):
        (guide.cwd / name).write_text(guide.block())
    for start in ("git add", "git switch", "sed", "rebut doctor"):
        guide.run(start)
    guide.shows(subagents(guide, guide.run("rebut review", 4), {"review": review, "verify": verify}))
    guide.run("rebut show")
    guide.run("sed")
    guide.shows(subagents(guide, guide.run("rebut review", 4), {"review": approval}))
    for start in ("git commit", "rebut gate", "echo"):
        guide.run(start)
    guide.run("rebut gate", 3)
