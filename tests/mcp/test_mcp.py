import json
import os
import re
import threading
from contextlib import suppress
from pathlib import Path

import anyio
import psutil
import pytest
from mcp import MCPError

from agent import User, inside, process, until
from projects import needs_sandbox
from rebut.project.workspace import Workspace
from scripted import Stream, rules, says
from shop import BUG, BUGGY, FIX_LINE, FIXED, statuses

pytestmark = pytest.mark.anyio
YES, END = {"allow": True}, "\n=== END OF REVIEW ===\n"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def buggy(branch):
    branch.write({"app.py": BUGGY})
    return branch


def server():
    return next(
        child for child in psutil.Process().children() if child.status() != "zombie" and "mcp" in child.cmdline()
    )


def consents(repo):
    with Workspace(repo.root) as ws:
        return ws.consents.given()


async def test_two_rounds_with_consent_from_the_user_and_the_results_of_the_cli(rebut, buggy, add_model):
    model, user = add_model("main", "openai", allow=False), User(None, {"allow": False}, YES)
    async with process(buggy, user) as agent:
        for _ in range(2):
            assert ((await agent("review"))["verdict"], model.requests) == ("inconclusive", [])
        first = await agent("review", why="Take a discount off")
        assert (first["verdict"], statuses(first)) == ("block", {"F-001": "confirmed"})
        assert all(f"127.0.0.1:{model.port}" in asked and str(buggy.root) in asked for asked in user.asked)
        assert "main/general: answered" in agent.progress
        for tool, arguments, words in [
            *((tool, {}, []) for tool in ("status", "show", "gate", "pending")),
            ("show", {"raw": True}, ["--raw"]),
            ("show", {"id": "F-001"}, ["F-001"]),
        ]:
            assert await agent(tool, **arguments) == rebut(tool, *words, "--format", "json").json
        ruled = await agent("rule", id="F-001", status="rejected", why="It is meant", evidence=["app.py:2"])
        assert ruled["outcome"] == "upheld"
        buggy.write({"app.py": FIXED})
        assert rebut.review()["calls"][0]["outcome"] == "not_allowed"
        model.verify = rules("fixed", FIX_LINE)
        second = await agent("review")
        assert (second["round"], second["verdict"], statuses(second)) == (2, "pass", {"F-001": "fixed"})
        assert (await agent("gate"))["verdict"] == "pass" and len(user.asked) == 3 and consents(buggy)
    assert not consents(buggy)
    buggy.write({"more.py": "MORE = 1\n"})
    model.requests.clear()
    async with inside(buggy) as agent:
        step = (await agent("review"))["next"][0]
    assert (step["command"], step["who"], model.requests) == ("rebut allow main", "person", [])


async def test_two_rounds_through_host(buggy):
    async def review(agent, **replies):
        while (report := await agent("review", reviewer=["host"]))["verdict"] == "waiting":
            (waiting,) = await agent("pending")
            assert "does not fit" in await agent.refused("answer", id=waiting["id"], reply="Looks fine.")
            reply = replies[waiting["stage"]](json.loads(Path(waiting["path"]).read_text()))
            assert (await agent("answer", id=waiting["id"], reply=reply))["pending"] == 0
        return report

    async with process(buggy, mode="legacy") as agent:
        first = await review(agent, review=lambda request: json.dumps(says(BUG)), verify=rules("confirmed"))
        assert (first["verdict"], first["next"][-1]["command"]) == ("block", "rebut review --reviewer host")
        buggy.write({"app.py": FIXED})
        second = await review(agent, review=lambda request: says(), verify=rules("fixed", FIX_LINE))
        assert (second["round"], second["verdict"], second["less_independent"]) == (2, "pass", True)
        assert (await agent("gate"))["verdict"] == "pass"


async def test_the_user_is_asked_in_their_language_and_results_stay_english(buggy, add_model):
    add_model("main", "openai", allow=False)
    user = User(YES)
    async with inside(buggy, user) as agent:
        assert (await agent("review", lang="zh"))["reasons"] == ["Must be fixed first: F-001."]
    assert user.asked[0].startswith(f"是否允许 rebut 把 {buggy.root} 的代码发送给 main")
    assert agent.progress and all("：" in line for line in agent.progress)


async def test_a_review_outlives_a_time_out_and_consent_does_not_outlive_a_kill(rebut, buggy, add_model):
    model, go = add_model("main", allow=False), threading.Event()
    model.review = lambda request: go.wait(60) and says(BUG)
    async with process(buggy, User(YES), "legacy") as agent:
        async with anyio.create_task_group() as calls:
            calls.start_soon(agent, "review")
            await until(lambda: model.requests)
            calls.cancel_scope.cancel()
        with pytest.raises(MCPError, match="imed out"):
            await agent("review", seconds=0.3)
        assert (await agent("status"))["running"] and "main/general: working" in agent.notes[0]
        assert rebut("status").out.startswith("A review is running.")
        agent.progress.clear()
        async with anyio.create_task_group() as calls:
            calls.start_soon(agent, "review")
            await until(lambda: agent.progress)
            assert agent.progress[0] == "main/general: working"
            go.set()
        state = await agent("status")
        assert (state["verdict"], state["running"], len(model.asked("review"))) == ("block", False, 1)
        server().kill()
        with suppress(MCPError):
            await agent("status")
    buggy.write({"app.py": FIXED})
    model.requests.clear()
    (left,) = consents(buggy)
    async with inside(buggy, User(None, YES)) as agent:
        assert (await agent("review"))["calls"][0]["outcome"] == "not_allowed" and not model.requests
        await agent("review")
        assert left not in consents(buggy)


async def test_a_server_that_is_told_to_stop_ends_its_reviewers_and_its_consent(buggy, add_model):
    model, go = add_model("main", allow=False), threading.Event()
    model.review = lambda request: go.wait(60) and says()

    async def review():
        with suppress(MCPError):
            await agent("review")

    async with process(buggy, User(YES)) as agent, anyio.create_task_group() as calls:
        calls.start_soon(review)
        await until(lambda: model.requests)
        (reviewer,) = (child for child in server().children() if str(model.port) in child.cmdline())
        server().terminate()
    await until(lambda: not reviewer.is_running() or reviewer.status() == "zombie")
    go.set()
    assert not consents(buggy)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_user_answers_the_breaker(rebut, branch, model, mode):
    for number in (1, 2, 3):
        branch.write({"app.py": f"{BUGGY}\n\nTRIES = {number}\n"})
        rebut.review()
    branch.write({"app.py": FIXED})
    model.requests.clear()
    model.verify = rules("fixed", FIX_LINE)
    async with inside(branch, mode=mode) as agent:
        assert (await agent("review"))["next"][0]["command"] == "rebut decide continue"
    user = User(None, {"choice": "pass"}, {"choice": "escalate", "why": "Ask the lead"}, {"choice": "continue"})
    async with inside(branch, user, mode) as agent:
        assert [(await agent("review"))["verdict"] for _ in range(2)] == ["waiting"] * 2
        assert (await agent("review"))["decisions"][0]["why"] == "Ask the lead" and not model.requests
        report = await agent("review")
    assert (report["round"], report["verdict"]) == (4, "pass")
    assert "8, 12, 12" in user.asked[0] and "rollback 2" in user.asked[0]


async def test_each_provider_is_asked_for_and_revoking_works_at_once(rebut, buggy, add_model):
    one, two, user = add_model("one", allow=False), add_model("two", allow=False), User(YES, None, None)
    async with inside(buggy, user, "legacy") as agent:
        assert "two" in (await agent("review", reviewer=["one", "two"]))["reasons"][-1]
        assert one.requests and not two.requests and len(user.asked) == 2
        assert rebut("revoke", "one").code == 0
        assert (await agent("discuss", question="Which?", reviewer=["one"]))["status"] == "inconclusive"
        assert not one.asked("discuss") and len(user.asked) == 3


async def test_no_tool_does_what_is_for_a_person_even_when_unattended(buggy, add_model):
    model = add_model("main", allow=False)
    async with inside(buggy) as agent:
        tools = (await agent.client.list_tools()).tools
        names = {name for tool in tools for name in (tool.name, *tool.input_schema["properties"])}
        assert len(tools) == 13 and not names & {
            "allow",
            "waive",
            "decide",
            "no_sandbox",
            "mount",
            "python",
            "yes",
            "database",
        }
        assert "no argument `allow`" in await agent.refused("review", allow=["main"])
        assert "no argument `no_sandbox`" in await agent.refused("try", script="1", no_sandbox=True)
        assert "`status` does not fit" in await agent.refused("rule", id="F-001", status="waived", why="Fine")
        with pytest.raises(MCPError, match="no tool 'waive'"):
            await agent("waive", id="F-001")
    assert not model.requests


async def test_bad_input_gets_the_sentence_of_the_cli(rebut, buggy, model):
    async with inside(buggy) as agent:
        for tool, arguments, words in [
            ("review", {"profile": "deep"}, ["--profile", "deep"]),
            ("review", {"staged": True, "base": "main"}, ["--staged", "--base", "main"]),
            ("review", {"reviewer": ["nobody"]}, ["--reviewer", "nobody"]),
            ("show", {"id": "F-009"}, ["F-009"]),
            ("gate", {"rev": "nowhere"}, ["--rev", "nowhere"]),
            ("try", {"script": " "}, ["-"]),
            ("discuss", {"question": "Which?", "rounds": 4}, ["Which?", "--rounds", "4"]),
        ]:
            assert f"rebut: {await agent.refused(tool, **arguments)}\n" == rebut(tool, *words).err
        assert "No such file" in await agent.refused("review", plan="absent.md")
        assert "`stdin`" in await agent.refused("review", plan="-")


async def test_only_the_projects_own_files_can_be_sent(branch, model, tmp_path):
    branch.git("checkout", "-q", "main")
    branch.commit({".rebut.toml": 'exclude = ["private/"]\n', "private/notes.md": "Ours.\n"})
    branch.write({".env": "WORD=swordfish\n", "run.log": "It printed 12.\n", ".gitignore": "*.log\n"})
    (tmp_path / "diary.txt").write_text("Dear diary.\n")
    (branch.root / "link.txt").symlink_to(".env")
    (branch.root / "up").symlink_to(tmp_path)
    os.mkfifo(branch.root / "pipe.log")
    outside = ["../diary.txt", str(tmp_path / "diary.txt"), "up/diary.txt", ".git/config"]
    names = dict.fromkeys(outside, "outside") | {".env": "secret", "link.txt": "link", "pipe.log": "regular"}
    async with inside(branch) as agent:
        for name, word in (names | {"private/notes.md": "excludes", "": "empty"}).items():
            assert word in await agent.refused("review", evidence=[name])
        for tool, arguments in [
            *(("review", {name: ".env"}) for name in ("patch", "plan", "content", "criteria")),
            *(("review", {name: [".env"]}) for name in ("code", "import")),
            ("discuss", {"question": "Which?", "evidence": [".env"]}),
            ("delegate", {"role": "adviser", "task": "Look", "evidence": [".env"]}),
        ]:
            assert "secret" in await agent.refused(tool, **arguments)
        assert not model.requests
        report = await agent("review", plan="-", stdin="Keep totals in a queue.\n", evidence=["run.log"])
    assert report["verdict"] == "pass" and all(word in model.requests[0]["prompt"] for word in ("queue", "printed 12"))


async def test_a_delegate_has_no_more_than_its_role_and_its_caller(rebut, buggy, add_model, tmp_path):
    model = add_model("main", "openai")
    model.review = f"Subtract it.{END}"
    for access in ("packet", "edit"):
        (tmp_path / "role.md").write_text(f"---\nid: {access}-role\ntitle: Own\naccess: {access}\n---\nBe {access}.\n")
        assert rebut("roles", "add", tmp_path / "role.md").code == 0
    offered = []
    async with inside(buggy) as agent:
        for role, access in [
            ("security", "tools"),
            ("edit-role", "tools"),
            ("security", "packet"),
            ("packet-role", "tools"),
        ]:
            views = await agent("delegate", role=role, task="Is the total right?", access=access)
            assert [(speech["role"], speech["text"].strip()) for speech in views["speeches"]] == [
                (role, "Subtract it.")
            ]
            offered.append({tool["function"]["name"] for tool in model.requests[-1].get("tools", [])})
        assert "`access`" in await agent.refused("delegate", role="security", task="Mend it", access="edit")
        assert "no role 'nobody'" in await agent.refused("delegate", role="nobody", task="Look")
    assert offered[0] == offered[1] and "read" in offered[0] and not offered[0] & {"try", "edit", "delegate"}
    assert offered[2:] == [set(), set()]


async def test_a_failed_delegate_is_called_again_and_gives_the_user_no_command(buggy, add_model):
    model = add_model("main", "openai")
    asked = {"role": "security", "task": "Look"}
    async with inside(buggy) as agent:
        model.review = [Stream(tools=[("read", {"path": "gone.py"})]), f"I saw nothing.{END}"]
        (blind,) = (await agent("delegate", **asked))["next"]
        model.review = Stream(status=401)
        (locked_out,) = (await agent("delegate", **asked))["next"]
    for step in (blind, locked_out):
        assert (step["command"], step["who"]) == ("rebut delegate security --task Look", "author")
    assert "only when the user says so: once main's" in locked_out["why"]


async def test_discuss_gives_what_the_cli_gives(rebut, buggy, model):
    model.discuss = f"Use a queue.\nAGREEMENT: yes{END}"
    async with inside(buggy) as agent:
        assert (await agent("discuss", question="Which?"))["agreed"]
        assert await agent("discuss", question="Which?") == rebut("discuss", "Which?", "--format", "json").json


async def test_an_answer_goes_on_with_a_question_that_begins_with_a_dash(rebut, buggy):
    async with inside(buggy) as agent:
        waiting = await agent("discuss", question="- A queue?\n- A table?", reviewer=["host"], rounds=1)
    for request in waiting["requests"]:
        went = rebut("answer", request["id"], "-", "--format", "json", stdin=f"A queue.{END}".encode()).json
    assert went["result"]["speeches"][0]["text"] == "A queue."


@needs_sandbox
async def test_try_gives_what_the_cli_gives(rebut, buggy):
    script = "import sys, app\nprint(repr(sys.stdin.read()))\nassert app.total.__defaults__ is None"
    async with inside(buggy) as agent:
        trial = await agent("try", script=script)
    printed = rebut("try", "-", "--format", "json", stdin=script.encode()).json
    for side in ("base", "head"):
        del trial[side]["seconds"], printed[side]["seconds"]
    assert trial == printed and (trial["result"], trial["base"]["output"].strip()) == ("broken", "''")


@needs_sandbox
async def test_a_review_runs_by_default_and_a_subagent_uses_the_tools_of_its_request(rebut, branch, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    branch.write({"half.py": "def half(price):\n    return price / 2\n"})
    script = {"script": "from half import half\nassert half(8) == 4\nprint('half(8) → 4')\n"}
    async with inside(branch) as agent:
        report = await agent("review", reviewer=["host"], run=False)
        (unrun,) = await agent("pending")
        assert report["next"][-1]["command"].endswith("--no-run")
        assert "the tools are log" in await agent.refused("tool", id=unrun["id"], tool="try", arguments=script)
        await agent("review", reviewer=["host"])
        (request,) = await agent("pending")
        assert "no longer waits" in await agent.refused("tool", id=unrun["id"], tool="log")
        said = (await agent("tool", id=request["id"], tool="try", arguments=script))["output"]
        claim = {"kind": "promise", "text": "It halves"}
        answer = {"claims": [claim | {"run": re.findall(r"run-\w+", said)[-1]}]} | says()
        await agent("answer", id=request["id"], reply=answer)
        report = await agent("review", reviewer=["host"])
        assert await agent("show", id="C1") == rebut("show", "C1", "--format", "json").json
    short = {"id": "C1", "state": "shown", "reason": "", "finding": None, "seen": "half(8) → 4"}
    assert (report["level"], report["claims"]) == ("demonstrated", [claim | short])


@pytest.mark.parametrize(("mode", "key"), [("auto", "threadId"), ("legacy", "vscode.conversationId")])
async def test_each_conversation_on_a_connection_is_asked_for_itself(buggy, add_model, mode, key):
    model, user = add_model("main", allow=False), User(YES, None, None)
    async with inside(buggy, user, mode) as agent:
        for number, (name, outcome) in enumerate([("a", "ok"), ("b", "not_allowed"), ("", "not_allowed"), ("a", "ok")]):
            buggy.write({"README.md": f"Version {number}.\n"})
            model.requests.clear()
            report = await agent("review", meta={key: name}, new=True)
            assert (report["calls"][0]["outcome"], bool(model.requests)) == (outcome, outcome == "ok")
    assert len(user.asked) == 3 and "in this conversation" in user.asked[0] and not consents(buggy)


async def test_consent_ends_when_the_turn_hook_meets_a_new_conversation(rebut, buggy, add_model):
    add_model("main", allow=False)
    async with inside(buggy, User(YES, None)) as agent:
        for number, (name, outcome) in enumerate([("a", "ok"), ("a", "ok"), ("b", "not_allowed")]):
            event = {"hook_event_name": "UserPromptSubmit", "session_id": name, "cwd": str(buggy.root), "prompt": ""}
            assert rebut("hook", "claude", stdin=json.dumps(event).encode()).code == 0
            buggy.write({"README.md": f"Version {number}.\n"})
            assert (await agent("review", new=True))["calls"][0]["outcome"] == outcome
