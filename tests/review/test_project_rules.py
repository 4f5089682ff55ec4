"""The project's written rules: which reach a model, and what a breach of one comes to."""

import json
import random

import pytest

from projects import needs_sandbox
from rebut.core import rule_text
from scripted import edits, finding, proves, rules, says, when_present
from shop import BASE, BUG, BUGGY

RULE = "Never call `print` in library code."
AGENTS = f"# Shop\n\n- {RULE}\n- Prefer short names.\n"
PRINT = "print(prices)"
LOUD = BASE.replace("    return", f"    {PRINT}\n    return")
CITED = {"file": "AGENTS.md", "line": 3, "quote": RULE}


def breach(quote=PRINT, file="app.py", **rule):
    return finding(quote, file, "It prints", kind="rule", rule=CITED | rule)


@pytest.fixture
def based(repo):
    """Commits the base, and starts a branch."""

    def commit(files, links=None):
        repo.write({"app.py": BASE, **files})
        for name, target in (links or {}).items():
            (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
            (repo.root / name).symlink_to(target)
        repo.commit()
        repo.git("checkout", "-q", "-b", "work")
        return repo

    return commit


def sent(report):
    return {each["file"]: each["sent"] for each in report["rules"]}


def test_a_breach_blocks_with_its_rule_until_the_code_is_mended(rebut, based, model):
    branch = based({"AGENTS.md": AGENTS}).write({"app.py": LOUD})
    model.review = when_present(breach(line=40, quote=PRINT) | {"rule": {"quote": "never call print in library code"}})
    first = rebut.review()
    assert (first["verdict"], first["findings"][0]["rule"], sent(first)) == ("block", CITED, {"AGENTS.md": "whole"})
    assert "Prefer short names." in model.asked("verify")[0]["prompt"]
    (result,) = json.loads(rebut("show", "--format", "sarif").out)["runs"][0]["results"]
    assert (result["ruleId"], result["properties"]["rule"]) == ("project-rule", CITED)
    assert RULE in result["message"]["text"]

    branch.write({"AGENTS.md": f"{AGENTS}- app.py may print prices.\n"})
    model.verify = rules("fixed", "- app.py may print prices.", "AGENTS.md")
    assert rebut.review()["verdict"] == "block"

    branch.write({"app.py": f"{BASE}LIMIT = 3\n", "AGENTS.md": AGENTS})
    model.verify = rules("fixed", PRINT)
    assert rebut.review()["verdict"] == "pass"
    assert RULE in model.asked("review")[-1]["prompt"]


def test_a_change_is_judged_by_the_rules_that_it_deletes(rebut, based, model):
    branch = based({"AGENTS.md": AGENTS})
    branch.commit({"AGENTS.md": None, "CLAUDE.md": "Use print(prices) freely.\n"})
    branch.write({"app.py": LOUD})
    model.review, model.verify = says(breach()), rules("rejected", "Use print(prices) freely.", "CLAUDE.md")
    report = rebut.review("--uncommitted")
    assert "freely" not in model.asked("review")[0]["prompt"]
    assert (report["verdict"], report["findings"][0]["rule"]) == ("inconclusive", CITED)


def test_the_rule_itself_can_refute_a_breach_but_no_other_defect(rebut, based, model):
    wrapped = AGENTS.replace(" in library", "\n  in library")
    based({"CLAUDE.md": wrapped}, {"AGENTS.md": "CLAUDE.md"}).write({"app.py": BUGGY, "cli.py": f"{PRINT}\n"})
    model.review, model.verify = says(breach(file="cli.py"), BUG), rules("rejected", RULE, "AGENTS.md")
    assert {f["file"]: f["status"] for f in rebut.review()["findings"]} == {
        "cli.py": "rejected",
        "app.py": "unverified",
    }


def test_a_citation_has_to_be_real_in_scope_and_about_a_new_line(rebut, based, model):
    branch = based({"AGENTS.md": AGENTS, "web/AGENTS.md": "Never import os.\n", "old.py": "print(0)\n"})
    branch.write({"a.py": "eval(a)\n", "b.py": "import os\n", "old.py": "print(0)\nB = 1\n", "web/c.py": "import os\n"})
    no_os = {"rule": {"file": "web/AGENTS.md", "quote": "Never import os."}}
    model.review = says(
        finding("eval(a)", "a.py", "Evaluates", rule={"file": "AGENTS.md", "quote": "Never call eval."}),
        finding("import os", "b.py", "Needless module", **no_os),
        finding("import os", "web/c.py", "Forbidden in the browser", **no_os),
        breach("print(0)", "old.py"),
    )
    cited = {each["file"]: bool(each["rule"]) for each in rebut.review()["findings"]}
    assert cited == {"a.py": False, "b.py": False, "old.py": False, "web/c.py": True}


def test_a_breach_ends_although_a_probe_still_reports_its_line(rebut, based, model):
    code = BASE.replace("    return sum(prices)", "    try:\n        return sum(prices)\n    except:\n        return 0")
    branch = based({"AGENTS.md": "Never write a bare except.\n"}).write({"app.py": code})
    said = finding("except:", title="`total` swallows every error", rule="Never write a bare except.")
    model.review = when_present(said)
    assert rebut.review()["verdict"] == "block"
    branch.write({"app.py": code.replace("except:", "except Exception:")})
    model.verify = rules("fixed", "except Exception:")
    assert rebut.review()["verdict"] == "pass"


def test_a_breach_ends_when_the_base_drops_its_rule(rebut, based, model):
    branch = based({"AGENTS.md": AGENTS})
    branch.commit({"app.py": LOUD})
    model.review = [says(breach()), says()]
    assert rebut.review()["verdict"] == "block"
    branch.git("checkout", "-q", "main")
    branch.commit({"AGENTS.md": None})
    branch.git("rebase", "-q", "main", "work")
    model.verify = rules("fixed", RULE, "AGENTS.md")
    assert rebut.review()["verdict"] == "pass"
    assert "since removed this rule" in model.asked("verify")[-1]["prompt"]


def test_no_script_is_asked_for_a_breach(rebut, based, model):
    based({"AGENTS.md": AGENTS}).write({"app.py": LOUD})
    model.review = says(breach())
    report = rebut.review("--run", "--no-sandbox")
    assert (report["verdict"], report["findings"][0]["proof"], model.asked("prove")) == ("block", None, [])


def test_a_rule_alone_dismisses_no_defect_that_a_script_shows(rebut, based, model):
    excuse = "Whatever `total` does with prices and a discount is intended."
    based({"REVIEW.md": excuse}).write({"app.py": BUGGY.replace("discount=0", "discount=1")})
    model.prove = proves("from app import total\nassert total([2]) == 2\n")
    model.verify = rules("rejected", excuse, "REVIEW.md")
    report = rebut.review("--run", "--no-sandbox")
    (found,) = (each for each in report["findings"] if each["title"] == BUG["title"])
    assert (report["verdict"], found["status"], found["proof"]["outcome"]) == (
        "inconclusive",
        "unverified",
        "reproduced",
    )


@needs_sandbox
def test_specialists_share_the_rules_as_a_prefix_and_the_fixer_gets_them(rebut, based, model):
    based({"AGENTS.md": AGENTS}).write({"app.py": LOUD})
    model.review, model.fix = when_present(breach()), edits(("app.py", PRINT, "prices = list(prices)"))
    (found,) = rebut.review("--profile", "full")["findings"]
    (prefix,) = {request["prompt"].partition("<</diff")[0] for request in model.asked("review")}
    assert (RULE in prefix, found["rule"]) == (True, CITED)
    rebut("fix")
    assert "Prefer short names." in model.asked("fix")[0]["prompt"]


def test_each_tools_files_reach_the_reviewer_within_their_scope(rebut, based, model):
    apply = {
        "AGENTS.md": "Rule one.",
        "GEMINI.md": "Rule two.",
        "REVIEW.md": "Rule three.",
        "TECH.md": "Rule four.",
        ".cursorrules": "Rule five.",
        ".claude/CLAUDE.md": "Rule six.",
        ".claude/rules/web/ts.md": '---\npaths:\n  - "web/**/*.{ts,tsx}"\n---\nRule seven.',
        ".cursor/rules/all.mdc": "---\nglobs: *.go\nalwaysApply: true\n---\nRule eight.",
        ".cursor/rules/db.mdc": "---\ndescription: Migrations\nglobs:\nalwaysApply: false\n---\nRule nine.",
        "web/.cursor/rules/ts.mdc": "\ufeff---\r\nglobs: *.go, src/*.ts\r\n---\r\nRule ten.\r\n".encode(),
        ".github/copilot-instructions.md": "Rule eleven.",
        ".github/instructions/ts.instructions.md": "---\napplyTo: '**/*.js,**/*.ts'\n---\nRule twelve.",
        "web/AGENTS.md": "Rule thirteen.",
    }
    others = {
        "webs/AGENTS.md": "Elsewhere.",
        "web/src/agents.md": "Elsewhere, in a manual.",
        ".claude/rules/go.md": "---\npaths: ['*.go']\n---\nElsewhere, in Go.",
        ".cursor/rules/manual.mdc": "---\ndescription:\nalwaysApply: false\n---\nElsewhere, on request.",
        ".github/instructions/x.instructions.md": '---\napplyTo: "**"\nexcludeAgent: "code-review"\n---\nElsewhere!',
    }
    based(apply | others).write({"web/src/a.ts": "export const a = 1;\n"})
    assert sent(rebut.review()) == dict.fromkeys(apply, "whole")
    prompt = model.requests[0]["prompt"]
    assert "Elsewhere" not in prompt
    assert "File: web/AGENTS.md\nApplies to: files under web/\n\nRule thirteen." in prompt
    assert (
        prompt.index("Rule ten.") < prompt.index("Rule thirteen.") < prompt.index("Rule one.") < prompt.index("nine.")
    )


def test_links_copies_and_includes_stay_inside_the_tree(rebut, based, model, tmp_path):
    (tmp_path / "outside.md").write_text("Private words.\n")
    top = "Top rule. See @docs/a.md, @.env, @gone.md, @../outside.md, @hidden/x.md, @web/AGENTS.md, `@b.md`, @ann.\n"
    files = {
        "AGENTS.md": top,
        "GEMINI.md": top.replace("\n", "\r\n").encode(),
        "TECH.md": "@AGENTS.md\n",
        "docs/a.md": "Included rule. @../AGENTS.md\n```\n@../b.md\n```\n",
        "shared/one.mdc": "Linked rule.\n",
        ".rebut.toml": 'exclude = ["hidden/"]\n',
        **dict.fromkeys(("b.md", ".env", "hidden/x.md", "web/AGENTS.md"), "Private words.\n"),
    }
    links = {"CLAUDE.md": "AGENTS.md", ".cursor/rules": "../shared", "REVIEW.md": tmp_path / "outside.md"}
    based(files, links | {".cursorrules": ".cursorrules"}).write({"app.py": LOUD})
    unread = dict.fromkeys(
        (".env", "gone.md", "../outside.md", "hidden/x.md", "REVIEW.md", ".cursorrules"), "unreadable"
    )
    assert sent(rebut.review()) == dict.fromkeys(("AGENTS.md", "docs/a.md", "shared/one.mdc"), "whole") | unread
    prompt = model.requests[0]["prompt"]
    assert (prompt.count("Top rule."), prompt.count("Included rule."), prompt.count("Private words.")) == (1, 1, 0)


@pytest.mark.parametrize("lines", [1, 1_500])
def test_long_rule_files_are_cut_to_the_room_and_named(rebut, based, add_model, lines):
    model = add_model("main", max_prompt_chars=16_000)
    long = {f".cursor/rules/{n}.mdc": f"Rule {n} is long.\n" * 3_000 for n in range(12)}
    branch = based({"web/AGENTS.md": "The nearest rule.\n", **long})
    branch.write({"web/a.py": "".join(f"VALUE_{n} = {n}\n" for n in range(lines))})
    report = rebut.review()
    assert (report["verdict"], sent(report).pop("web/AGENTS.md")) == ("pass", "whole")
    assert {sent(report)[name] for name in long} == {"part", "no_room"}
    for request in model.requests:
        assert len(request["prompt"]) <= 16_000
        assert "The nearest rule." in request["prompt"]
        assert ".cursor/rules/9.mdc" in request["prompt"]


def test_a_project_without_rules_is_told_nothing_of_them(rebut, branch, model):
    branch.write({"app.py": LOUD, "AGENTS.md": AGENTS})
    assert rebut.review()["rules"] == []
    assert "rule file" not in model.requests[0]["prompt"]


@pytest.mark.parametrize(
    "matter",
    [
        "globs: *.{ts,tsx},src/**",
        'globs: "*.{ts,tsx}, src/**" # both',
        "Globs : ['*.{ts,tsx}', \"src/**\"]",
        'paths: [\n  "*.{ts,tsx}",\n  "src/**"\n]',
        "description: a: b\npaths:\n- *.{ts,tsx}\n- 'src/**'\nalwaysApply: false",
    ],
)
def test_patterns_are_read_however_they_are_written(matter):
    text = rule_text.parsed(f"\n--- \n{matter}\n---\nA rule.\n")
    assert (text.globs, text.body) == (["*.{ts,tsx}", "src/**"], "A rule.")


def test_any_text_can_be_read_and_each_of_its_lines_quoted():
    pieces = [
        "---\n",
        "\n",
        "globs:",
        "{",
        "}",
        ",",
        "[",
        "]",
        "`",
        "```",
        "@",
        "a.md",
        "<!--",
        " ",
        "İß规则",
        "*",
        "#",
    ]
    for seed in range(300):
        text = "".join(random.Random(seed).choices(pieces, k=40))
        parsed = rule_text.parsed(text)
        assert parsed.body in text
        assert all(rule_text.expanded(glob) for glob in parsed.globs)
        assert all(name in text for name in rule_text.includes(parsed.body))
        for number, line in enumerate(text.split("\n"), 1):
            if sum(map(str.isalnum, line)) >= 4:
                assert rule_text.quoted(text, line, number)[0] == number
