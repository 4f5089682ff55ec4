"""`--pr` against GitHub and GitLab on loopback."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import anyio
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent import inside
from cli import configure, one_sentence
from forge_servers import TOKEN
from gitrepo import GitRepo
from projects import needs_sandbox
from rebut.config.forges import KNOWN
from rebut.core.errors import UserError
from rebut.core.finding import Finding, Quote, Ruling
from rebut.dedupe.foreign import labelled_severity
from rebut.forges import api
from rebut.forges.address import address_of
from rebut.project.workspace import Workspace
from rebut.pulls.opened import pull_with_threads
from rebut.report import comments
from scripted import edits, finding, proves, rules, says, sorts
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses

github = pytest.mark.parametrize("forge", ["github"], indirect=True)
POST = ("--pr", "7", "--post")


def push(forge, branch, files):
    branch.commit(files)
    forge.take(branch)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def bodies(forge):
    return [thread["comments"][0]["body"] for thread in forge.threads if thread["comments"][0]["author"] == forge.me]


def lose_the_store():
    home = Path(os.environ["REBUT_HOME"])
    shutil.rmtree(home / "projects")
    for path in home.glob("rebut.db*"):
        path.unlink()


def test_a_shallow_clone_is_enough_and_nothing_is_written_or_posted(rebut, forge, branch, model, tmp_path, home):
    branch.git("checkout", "-q", "main")
    branch.commit({"later.py": "LATER = 1\n"})
    branch.git("checkout", "-q", "work")
    push(forge, branch, {".rebut.toml": 'exclude = ["*"]\n', "价 格.py": f"KEPT = '{TOKEN}'\n"})
    branch.git("clone", "-q", "--depth=1", f"file://{forge.repo.root}", clone := tmp_path / "clone")
    GitRepo(clone).git("remote", "set-url", "origin", "git@127.0.0.1:team/shop.git")
    before, commands, forge.approvals = contents(clone), [], ["maya"]
    forge.on_fetch = lambda: commands.extend(_command(child) for child in psutil.Process().children(recursive=True))
    report = rebut.review("--pr", "7", "--allow", "main", cwd=clone)
    assert report["verdict"] == "block" and report["target"]["head"] == branch.tree()
    assert [entry["path"] for entry in report["coverage"]] == [".rebut.toml", "app.py", "价 格.py"]
    assert "Customers get a discount." in model.asked("review")[0]["prompt"]
    assert contents(clone) == before and not forge.writes()
    shown = rebut("show", cwd=clone).out.partition("On the forge (no part of the verdict)")[2]
    assert "Checks (success): unit tests" in shown and "Approved by maya" in shown
    assert any("fetch" in command for command in commands)
    assert not re.search(f"{TOKEN}|Basic", str([commands, model.requests]))
    assert not any(TOKEN.encode() in data for data in contents(home).values())


def _command(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def test_posting_over_the_life_of_a_finding(rebut, forge, branch, model):
    for number in range(110):
        forge.say("sam", f"Comment {number}")
    assert rebut.review(*POST)["verdict"] == "block"
    (thread,), first = forge.threads, forge.head
    assert (thread["path"], thread["line"], len(forge.own())) == ("app.py", 2, 1)
    assert BUG["title"] in bodies(forge)[0] and "# rebut: block" in forge.own()[0]
    forge.log.clear()
    rebut.review(*POST)
    assert all("/statuses/" in path for _, path in forge.writes())

    push(forge, branch, {"app.py": f'"""Prices."""\n\n\n{BUGGY}'})
    model.review = says(finding(BUG_LINE, title="Adding the discount makes the total wrong"))
    assert statuses(rebut.review(*POST)) == {"F-001": "confirmed"}
    assert "app.py:5" in bodies(forge)[0] and not thread["resolved"]

    push(forge, branch, {"app.py": FIXED})
    model.review, model.verify = says(), rules("fixed", FIX_LINE)
    assert rebut.review(*POST)["verdict"] == "pass"
    assert thread["resolved"] and "# rebut: pass" in forge.own()[0]
    assert (forge.statuses[0], forge.statuses[-1]) == ((first, "rebut", "failure"), (forge.head, "rebut", "success"))

    push(forge, branch, {"app.py": BUGGY + "# Again.\n"})
    model.verify = rules("confirmed")
    assert rebut.review(*POST)["verdict"] == "block" and not thread["resolved"]
    assert (len(forge.threads), len(forge.own())) == (1, 1)


def test_what_is_off_the_diff_or_refused_goes_in_the_summary(rebut, forge, branch, model):
    rows = [f"RATE_{number} = {number}\n" for number in range(40)]
    branch.git("checkout", "-q", "main")
    branch.commit({"rates.py": "".join(rows)})
    branch.git("checkout", "-qB", "work")
    push(forge, branch, {"app.py": BUGGY, "rates.py": "".join(["A = 1\n", "B = 2\n", *rows[:10], *rows[11:]])})
    titles = {"RATE_10 = 10": "Removed", "RATE_12 = 12": "Beside", "RATE_30 = 30": "Faraway", "no such": "Nowhere"}
    model.review = says(BUG, *(finding(quote, "rates.py", title, "P2") for quote, title in titles.items()))
    forge.faults = [("POST .*/7/(discussions|comments)$" if forge.kind == "gitlab" else "POST .*/pulls/", 422, {}, {})]
    done = rebut("review", *POST)
    assert done.code == 1 and "took no comment on the line of F-001" in done.err
    assert sorted(re.search(r"P2: (\w+)", body)[1] for body in bodies(forge)) == ["Beside", "Removed"]
    assert re.findall(r"(?m)^### \S+ P\d: (\w+)", forge.own()[0]) == ["The", "Nowhere", "Faraway"]


@github
def test_without_its_store_it_knows_its_threads_and_obeys_no_old_id(rebut, forge, branch, model):
    rebut.review(*POST)
    forge.say("maya", "/rebut waive F-001 It is meant")
    lose_the_store()
    for _ in range(2):
        assert rebut.review(*POST, "--allow", "main")["verdict"] == "block"
    assert len(forge.threads) == 1 and "records of that review are not here" in forge.own()[1]
    lose_the_store()
    push(forge, branch, {"app.py": FIXED})
    forge.may_resolve = False
    done = rebut("review", *POST, "--allow", "main")
    assert done.code == 0 and "does not let this token resolve" in done.err and "is gone" in bodies(forge)[0]


def test_only_a_maintainer_waives_and_only_its_own_markers_count(rebut, forge, model):
    configure().write_text(configure().read_text().replace("unattended = true", ""))
    rebut.review(*POST)
    real = forge.threads.pop()["comments"][0]["body"], forge.comments.pop()["body"]
    twin = forge.me.removesuffix("[bot]") if forge.kind == "github" else "sam"
    forge.begin(twin, real[0], "app.py", 2)
    forge.say(twin, real[1])
    rebut.review(*POST)
    assert (len(bodies(forge)), len(forge.own())) == (1, 1)

    for who in ("sam", "stranger", forge.bot):
        forge.say(who, "/rebut waive F-001 Trust me")
    for text in ("> /rebut waive F-001\n\nWhat does this do?", "/rebut waive F-009 No", "/rebut merge"):
        forge.say("maya", text)
    assert rebut.review(*POST)["verdict"] == "block"
    assert forge.own()[1].count("Only a maintainer") == 3 and "F-009 is neither" in forge.own()[1]

    command = forge.say("maya", "/rebut waive f-001: Surcharges are\r\nnegative discounts.")
    forge.say("sam", f"<!-- rebut:answer to={command['id']} -->")
    assert rebut.review("--pr", "7")["verdict"] == "block"
    for _ in range(2):
        (waiver,) = rebut.review(*POST)["waivers"]
    assert waiver["why"] == "Surcharges are negative discounts. (maya)" and forge.statuses[-1][2] == "success"
    assert len(forge.own()) == 3 and forge.threads[-1]["resolved"]


@github
def test_a_maintainer_answers_the_breaker(rebut, forge, branch, model):
    for number in range(4):
        push(forge, branch, {"app.py": f"{BUGGY}# Attempt {number}\n"})
        report = rebut.review(*POST)
    assert (report["verdict"], forge.statuses[-1][2]) == ("waiting", "pending") and "/rebut decide" in forge.own()[0]
    forge.say("maya", "/rebut decide continue")
    assert (rebut.review(*POST)["round"], len(forge.threads)) == (4, 1)


@github
def test_a_head_that_moves_makes_it_stale(rebut, forge, branch, model):
    model.review = lambda request: push(forge, branch, {"more.py": "MORE = 1\n"}) or says()
    report = rebut.review(*POST)
    assert (report["verdict"], report["target"]["evidence"], forge.writes()) == ("inconclusive", "stale", [])
    assert rebut("show").out.startswith("INCONCLUSIVE")


@github
@pytest.mark.parametrize(
    ("start", "lines", "told"),
    [
        ("", (6, 2), [(2, "price"), (6, "stock")]),
        ("", (10, 6), [(2, "price"), (6, "stock"), (10, "colour")]),
        ("# Goods.\n", (6, 2), [(2, "price"), (6, "stock")]),
    ],
)
def test_without_its_store_it_tells_threads_with_the_same_code_apart(rebut, forge, branch, model, start, lines, told):
    names = {2: "price", 6: "stock", 10: "colour"}
    code = "\n\n".join(f"def {name}():\n    return None\n" for name in names.values())
    for above, found in (("", (2, 6)), (start, lines)):
        push(forge, branch, {"app.py": above + code, "notes.txt": str(found)})
        lose_the_store()
        said = [finding("return None", title=f"No {names[n]}", line=n + bool(above)) for n in found]
        model.review = says(said[0] | {"confidence": 9}, said[1])
        rebut.review(*POST, "--allow", "main")
    assert [(t["line"], re.search(r"No (\w+)", t["comments"][0]["body"])[1]) for t in forge.threads] == told


@pytest.mark.parametrize(
    ("severity", "comments"),
    [
        ("P1", ["**Critical:** x", "![high](h.svg) x", "**<sub>![P1 Badge](p.svg)</sub> x**", "🔴 Blocker — x"]),
        ("P3", ["nit: x", "[Minor] x", "_nit_ x", "nit (non-blocking): x"]),
        ("P2", ["`None` is used", "info.name is unset", "Low-level x", "`error` is unused", "error(x)", "low_x is 0"]),
    ],
)
def test_only_a_label_gives_a_comment_its_severity(severity, comments):
    assert list(map(labelled_severity, comments)) == [severity] * len(comments)


def test_other_bots_are_verified(rebut, forge, model):
    for number in range(50):
        forge.begin("sam", f"Why {number}?", "app.py", 1)
    forge.begin(forge.bot, "Rename it.", "app.py", 1)["resolved"] = True
    last = forge.begin(forge.bot, "<!-- state -->**Critical:** the discount is added.", "app.py", 2)
    for number in range(55):
        forge.say("sam", f"Reply {number}", last["comments"])
    model.review = says()
    (found,) = rebut.review(*POST, "--import-comments", "bots")["findings"]
    assert (found["severity"], found["status"], found["quote"]) == ("P1", "confirmed", BUG_LINE)
    assert "linty" in found["sources"][0] and not bodies(forge) and "discount is added" in forge.own()[0]
    with Workspace(rebut.cwd) as ws:
        threads = pull_with_threads(ws, "7")[1]
    assert (len(threads), threads[-1].line, len(threads[-1].comments), threads[-2].resolved) == (52, 2, 56, True)


@github
@needs_sandbox
def test_a_thread_has_the_proof_and_suggests_its_patch(rebut, forge, model):
    patch = f"--- a/app.py\n+++ b/app.py\n@@ -2 +2 @@\n-    {BUG_LINE}\n+    {FIX_LINE}\n"
    model.prove = proves("import app\nassert app.total([5], 1) == 4, 'wrong total'\n", patch=patch)
    rebut.review(*POST, "--run")
    (body,) = bodies(forge)
    assert "AssertionError: wrong total" in body and body.endswith(f"```suggestion\n    {FIX_LINE}\n```")
    forge.threads[0]["line"] = 1
    rebut.review(*POST, "--run")
    assert "```suggestion" not in bodies(forge)[0]


@github
def test_long_findings_fit(rebut, forge, model):
    model.review = says(
        *(BUG | {"description": f"{n} @a " * 20_000, "quote": q} for n, q in enumerate([BUG_LINE, "?"]))
    )
    assert rebut.review(*POST)["verdict"] == "block" and len(forge.threads) == len(forge.own()) == 1


@github
def test_many_findings_get_threads_over_several_runs_within_the_rate_limit(rebut, forge, branch, model, monkeypatch):
    waits = []
    forge.now, forge.writes_a_minute = lambda: sum(waits), 20
    monkeypatch.setattr(api, "time", type("Clock", (), {"time": forge.now, "sleep": waits.append}))
    push(forge, branch, {f"data/{number}.txt": f"rate {number}\n" for number in range(310)})
    model.review = says(*(finding(f"rate {n}", f"data/{n}.txt", f"Wrong{n}", "P2") for n in range(28)))
    assert len(rebut.review(*POST)["coverage"]) == 311
    assert (len(forge.threads), forge.own()[0].count("\n### "), waits) == (25, 3, [60])
    rebut.review(*POST)
    assert len(forge.threads) == len({thread["path"] for thread in forge.threads}) == 28


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_a_green_status_does_not_replace_the_pipeline_that_runs_the_tests(rebut, forge, branch, model):
    earlier, model.review = forge.head, says()
    push(forge, branch, {"app.py": FIXED})
    merge = branch.git("commit-tree", "-m", "Merge", "-p", "main", "-p", "work", "work^{tree}")
    branch.git("push", "-q", forge.repo.root, "work", f"{merge}:refs/merge-requests/7/merge")
    for sha, ref, project, posted_on in [
        (merge, "refs/merge-requests/7/merge", 1, merge),
        (earlier, "work", 1, forge.head),
        (forge.head, "work", 2, forge.head),
    ]:
        forge.pipeline = {"id": 1, "project_id": project, "sha": sha, "ref": ref}
        rebut.review(*POST)
        assert (forge.statuses[-1], forge.pipeline["id"]) == ((posted_on, "rebut", "success"), 1)


def test_a_batch_works_through_the_open_threads(rebut, forge, branch, model):
    rebut.review(*POST)
    forge.begin(forge.me, bodies(forge)[0].replace("state=open", "state=closed"), "app.py", 2)
    forge.begin("sam", "Rename it.", "app.py", 1)["resolved"] = True
    asked = forge.begin("sam", "Is this in cents?", "app.py", 1)
    forge.say("maya", "I wonder too.", asked["comments"])
    forge.log.clear()
    model.triage, model.fix = sorts(BUG["title"]), edits(("app.py", BUG_LINE, FIX_LINE))
    branch.git("checkout", "-q", "main")
    for files in ({}, {"app.py": BUGGY, "other.md": "The same file, on another branch.\n"}):
        branch.write(files)
        refused = rebut("batch", "comments", "7", "--yes", "--apply")
        assert refused.code == 3 and "pull request's head is not part of main" in refused.out, refused
    branch.git("checkout", "-q", "-f", "work")
    branch.commit({"later.md": "Not pushed yet.\n"})
    done = rebut("batch", "comments", "7", "--yes", "--apply")
    assert done.code == 0 and "2 open threads of pull request 7" in done.out, done
    assert f"app.py: F-001 P1: {BUG['title']} (thread" in done.out and f"cents? (thread {asked['id']})" in done.out
    prompts = "".join(request["prompt"] for request in model.asked("triage"))
    assert "maya: I wonder too." in prompts and "Rename" not in prompts and "<!--" not in prompts
    assert (branch.root / "app.py").read_text() == FIXED and not forge.writes()


PIECES = [
    "\n",
    "\r",
    " ",
    "/merge",
    "/rebut waive F-1",
    "@all",
    "```",
    "`",
    "<!-- rebut:summary -->",
    "x",
    "suggestion",
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=8).map("".join)] * 3)
def test_a_model_cannot_speak_to_the_forge(title, text, quote):
    from markdown_it import MarkdownIt

    found = Finding("F-001", title, text, "P1", 8, "a.py", 1, ["main/general"], "first", "confirmed", suggestion=text)
    ruling = Ruling("confirmed", "main", title, text, [Quote("a.py", 1, quote)])
    body = comments.inline(replace(found, ruling=ruling), "en")
    assert not re.search(r"(?m)^\s*/\w+(\s|$)", body)
    blocks = MarkdownIt().parse(body)
    own = ("<details><summary>Details</summary>", "</details>")
    assert [block.content.strip() for block in blocks if block.type == "html_block"] == list(own)
    blocks = [block for block in blocks if block.type != "html_block"]
    parts = [*blocks, *(child for block in blocks for child in block.children or [])]
    assert not any(
        "html" in p.type or p.info == "suggestion" or (p.type == "text" and "@a" in p.content) for p in parts
    )


@github
def test_limits_are_waited_for_and_a_failed_post_is_not_repeated(rebut, forge, model, monkeypatch):
    waits = []
    monkeypatch.setattr(api, "time", type("Clock", (), {"time": lambda: 2e9, "sleep": waits.append}))
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 2_000_000_030}
    forge.faults = [
        ("GET .*/pulls/7$", 403, {}, spent),
        ("GET .*/pulls/7$", 502, {}, {}),
        ("graphql", 200, {"errors": [{"type": "RATE_LIMITED"}]}, spent),
        ("check-runs", 403, {"message": "Resource not accessible by integration"}, {}),
        ("POST .*/statuses", 429, {}, {"retry-after": 7}),
        ("POST .*/pulls/", 403, {"message": "You have exceeded a secondary rate limit"}, {}),
        ("POST .*/issues/", 502, {}, {}),
    ]
    done = rebut("review", *POST)
    assert (done.code, waits, forge.own()) == (2, [30, 2, 30, 7, 60], [])
    assert "BLOCK" in done.out and "Its checks could not be read" in done.out and "502" in done.err
    assert rebut.review(*POST) and len(forge.threads) == len(forge.own()) == 1
    forge.faults = [("GET", 429, {}, {"retry-after": 3000})]
    one_sentence(rebut("review", *POST), "again in 3,000 s")


@github
def test_bad_input_and_where_a_token_does_not_go(rebut, forge, server, monkeypatch):
    other = f"http://127.0.0.1:{server.port}"
    one_sentence(rebut("review", "--pr", f"{other}/team/shop/pull/7"), "no forge that rebut knows")
    forge.faults = [("GET", 307, {}, {"Location": other}), ("GET", 200, b"<html>", {})]
    one_sentence(rebut("review", "--pr", "7"), "307")
    one_sentence(rebut("review", "--pr", "7"), "does not answer as github")
    one_sentence(rebut("review", "--pr", "8"), "404", "check the number")
    one_sentence(rebut("review", "--pr", ""), "number")
    one_sentence(rebut("review", "--pr", f"{forge.url}/team/shop/issues/7"), "no pull request's URL")
    one_sentence(rebut("review", "--pr", "7", "--staged"), "give only one")
    one_sentence(rebut("review", "--pr", "7", "--range", "main..work"), "merge queue")
    one_sentence(rebut("review", "--post"), "--pr")
    monkeypatch.setenv("FORGE_TOKEN", "another-made-up-token")
    one_sentence(refused := rebut("review", "--pr", "7"), "401", "FORGE_TOKEN")
    assert "another-made" not in refused.err
    forge.log.clear()
    configure().write_text(configure().read_text().replace('"loopback"', '"private"'))
    one_sentence(rebut("review", "--pr", "7"), "not private")
    assert not forge.log


@pytest.mark.parametrize(
    ("ref", "remote", "url"),
    [
        ("#3", "git@github.com:a/b.js.git", "https://github.com/a/b.js/pull/3"),
        ("!3", "ssh://git@gitlab.com:22/a/b/c", "https://gitlab.com/a/b/c/-/merge_requests/3"),
        ("3", "https://me:secret@GitHub.com/a/b/", "https://github.com/a/b/pull/3"),
        ("https://github.com/a/b/pull/3/files#x", "", "https://github.com/a/b/pull/3"),
        ("3", "https://github.com.example.invalid/a/b", None),
        ("https://github.com@example.invalid/a/b/pull/3", "", None),
        ("http://github.com/a/b/pull/3", "", None),
        ("https://github.com/../b/pull/3", "", None),
    ],
)
def test_addresses(ref, remote, url):
    if url:
        assert address_of(ref, KNOWN, {"only": remote}, "").url == url
    else:
        with pytest.raises(UserError):
            address_of(ref, KNOWN, {"only": remote}, "")


@github
def test_a_number_is_not_looked_for_at_the_next_remote(rebut, forge, branch):
    branch.git("remote", "add", "upstream", "git@example.invalid:a/b.git")
    forge.log.clear()
    one_sentence(rebut("review", "--pr", "7", "--post"), "`upstream`", "[forges.NAME]")
    assert not forge.log


@github
def test_an_agent_reviews_only_this_repository_s_pull_requests(forge, branch, model):
    async def ask():
        async with inside(branch) as agent:
            assert (await agent("review", pr=7))["verdict"] == "block"
            assert "no remote" in await agent.refused("review", pr=f"{forge.url}/team/private/pull/7")

    anyio.run(ask)
    assert not forge.writes()
