import json
import subprocess
from pathlib import Path

import pytest

from cli import one_sentence
from projects import needs_sandbox
from rebut.roles.role import TOOLS
from scripted import Stream, says
from shop import FIXED


@pytest.fixture
def general(rebut, branch):
    branch.commit({"cart.py": "from app import total\n\n\ndef pay():\n    return total([1], 0)\n"})
    branch.git("branch", "-f", "main")
    branch.write({"app.py": FIXED})
    return lambda keys: rebut("roles", "add", "-", stdin=f"---\nid: general\ntitle: G\n{keys}\n---\nLook.\n".encode())


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def test_an_unknown_tool_is_named(general):
    one_sentence(general("tools: [read, bash]"), "'bash'", "find_references")
    one_sentence(general("tools: read"), "tools")


def test_an_api_model_has_what_its_role_its_access_and_its_caller_all_give(rebut, general, add_model):
    model = add_model("main", "openai")
    calls = [("grep", {"pattern": "shop"}), ("read", {"path": "README.md"})]
    model.review = lambda request: says() if request["results"] or not offered(request) else Stream(tools=calls)
    general("tools: [grep, log, try]")
    assert rebut.review()["verdict"] == "pass" and offered(last := model.requests[-1]) == ["grep", "log"]
    assert last["results"] == ["README.md:1: A shop.\n", "error: the tools are grep, log"]
    assert "Code around it" in last["prompt"]
    for keys in ("tools: []", "tools: [read]\naccess: packet"):
        general(keys), model.requests.clear()
        rebut.review("--focus", keys)
        assert offered(model.requests[0]) == []


@needs_sandbox
def test_the_names_are_those_of_the_tools_and_a_role_without_try_is_asked_for_no_run(rebut, general, add_model):
    model = add_model("main", "openai")
    rebut.review("--run")
    assert sorted(offered(model.requests[0])) == sorted(TOOLS) and '"claims"' in model.requests[0]["prompt"]
    general("tools: [read]"), model.requests.clear()
    rebut.review("--run", "--focus", "More")
    assert offered(model.requests[0]) == ["read"] and '"claims"' not in model.requests[0]["prompt"]


def test_a_program_and_the_host_are_served_only_the_listed_tools(rebut, general, model):
    said = []

    def use(request):
        for words in ("read README.md", "log"):
            ran = subprocess.run(f"{request['tools_command']} {words}", shell=True, capture_output=True, text=True)
            said.append((ran.stdout.strip(), "head_dir" in request))
        return says()

    model.review = use
    general("tools: [read, blame]")
    rebut.review("--reviewer", "host")
    use(json.loads(Path(rebut("pending", "--format", "json").json[0]["path"]).read_text()))
    rebut.review()
    assert said == [("1: A shop.", False), ("error: the tools are read, blame", False)] * 2

    model.review = says()
    general("tools: [read, grep, list]")
    rebut.review("--focus", "More")
    assert "head_dir" in model.requests[-1] and "tools_command" not in model.requests[-1]
