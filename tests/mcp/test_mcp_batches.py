import json
from pathlib import Path

import pytest

from agent import User, inside, process
from projects import needs_sandbox
from scripted import edits, says
from shop import BUGGY

pytestmark = pytest.mark.anyio
ALLOW, ACCEPT = {"allow": True}, {"accept": True}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def files(repo):
    repo.commit({f"m{n}.py": f"def f(x):\n    return old(x) + {n}\n" for n in range(3)})
    return repo


async def test_consent_cost_and_budget_are_the_users_even_when_unattended(rebut, files, add_model):
    model, user = add_model("main", "openai", allow=False), User(None, ALLOW, {"accept": False}, ACCEPT)
    async with process(files, user, "legacy") as agent:
        assert (await agent("batch", action="files", budget=1))["trouble"] and not model.requests
        user.answers = [ALLOW, {"accept": False}]
        state = await agent("batch", action="resume")
        assert (state["stage"], len(model.requests)) == ("asking", 1) and state["id"] in user.asked[-1]
        assert state == await agent("batch", action="status") == rebut("batch", "status", "--format", "json").json
        assert "Only a person" in await agent.refused("batch", action="files", budget=10**6)
        user.answers = [ACCEPT, None]
        assert (await agent("batch", action="resume"))["stage"] == "budget_spent" and len(model.requests) == 1
        user.answers = [ACCEPT]
        assert (await agent("batch", action="resume"))["done"] == 3 and not user.answers
        assert await agent("revoke", name="main") == {"revoked": 1}
        user.answers = [None]
        assert (await agent("batch", action="files", focus="Speed"))["trouble"] and len(model.requests) == 3


async def test_a_new_batch_is_begun_once_and_goes_through_host(files, model):
    async def answered(state):
        for request in state["requests"]:
            await agent("answer", id=request["id"], reply=json.dumps(says()))
        return await agent("batch", action="resume")

    async with inside(files, User(ACCEPT, ACCEPT)) as agent:
        state = await answered(await agent("batch", action="files", reviewer=["host"]))
        assert "Only a person" in await agent.refused("batch", action="resume", reviewer=["main"])
        assert (await agent("batch", action="narrow", patterns=["2"]))["skipped"] == 1
        assert (await agent("batch", action="pause"))["stage"] == "paused"
        assert (await answered(await agent("batch", action="resume")))["done"] == 2 and not model.requests
        assert (await agent("batch", action="close", id=state["id"]))["stage"] == "closed"
        assert (await agent("batch", action="files", new=True))["done"] == 3
        assert len(await agent("batch", action="list")) == 2


@needs_sandbox
async def test_an_oracle_runs_only_in_the_sandbox_and_a_log_is_a_file_of_the_project(files, model, tmp_path):
    model.fix = edits(("m0.py", "old", "abs"))
    (mark := tmp_path / "outside").write_text("m0.py:1:1: F401 unused\n")
    async with inside(files) as agent:
        oracle = f"rm -f {mark}; grep -q abs {{file}}"
        state = await agent("batch", action="files", patterns=["m0.py"], migrate="Call abs.", oracle=oracle)
        assert "abs(x)" in Path(state["patch"]).read_text() and mark.exists() and not files.git("status", "-s")
        assert "outside" in await agent.refused("batch", action="failures", log=str(mark))
        assert "no argument `oracle`" in await agent.refused("batch", action="resume", oracle="true")
        assert "needs `pr`" in await agent.refused("batch", action="comments")


async def test_a_pull_request_of_another_project_is_refused(branch, forge, model):
    async with inside(branch) as agent:
        other = f"{forge.url}/team/other/" + ("pull/7" if forge.kind == "github" else "-/merge_requests/7")
        assert "remote" in await agent.refused("batch", action="comments", pr=other)


async def test_rounds_can_be_fixed_and_a_speaker_given_a_focus(branch, model):
    branch.write({"app.py": BUGGY})
    model.discuss = "Fine.\n=== END OF REVIEW ==="
    async with inside(branch) as agent:
        await agent("discuss", question="Which?", rounds=1, focus=["sceptic=the cost"])
        assert [request["role"] for request in model.requests if "the cost" in request["prompt"]] == ["sceptic"]
        assert (await agent("review", rounds=1))["verdict"] == "block"
        branch.write({"more.py": "RATE = 2\n"})
        assert "round" in await agent.refused("review")
