import re
import runpy
import shlex
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import typer.main
from markdown_it import MarkdownIt

from rebut.cli.app import build_app
from rebut.config.forges import Site
from rebut.config.policy import GatePolicy, Policy, RunPolicy, parse_policy
from rebut.config.provider import Provider
from rebut.config.settings import Caps, Settings, Updates, parse_settings
from rebut.mcp.server import TOOLS

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
GENERATOR = runpy.run_path(str(ROOT / "docs/generate_cli.py"))
POLICY_KEYS = {"exclude", "notes", "gate", "run"}


def tokens(page):
    return MarkdownIt().parse(page.read_text("utf-8"))


def blocks(*languages):
    return [(page.name, t.content) for page in PAGES for t in tokens(page) if t.type == "fence" and t.info in languages]


def links():
    """The page, the file that it points to, and the anchor."""
    found = [
        (page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    return [(page.name, page.parent / (path or page.name), anchor) for page, path, anchor in found]


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_cli_reference_is_current():
    assert (ROOT / "docs/reference/cli.md").read_text(encoding="utf-8") == GENERATOR["reference"](), "run `make docs`"


def test_links_between_pages_lead_somewhere():
    assert links() and [(name, path) for name, path, _ in links() if not path.exists()] == []


def test_anchors_in_links_name_a_heading():
    anchored = [link for link in links() if link[2]]
    assert anchored and [(name, anchor) for name, path, anchor in anchored if anchor not in anchors(path)] == []


def test_commands_in_examples_have_a_real_verb_and_its_options():
    verbs = dict(GENERATOR["verbs"](typer.main.get_command(build_app([]))))
    command = re.compile(r"(?m)(?:^|^\$ |\| |&& )rebut (.*)")
    examples = [(name, line) for name, text in blocks("", "sh", "console") for line in command.findall(text)]
    assert examples
    for name, line in examples:
        words = [word.strip("[]") for word in shlex.split(line, comments=True)]
        verb = verbs.get(" ".join(words[:2]) if words[0] == "batch" else words[0])
        assert verb, (name, line)
        known = {option for parameter in verb.params for option in parameter.opts + parameter.secondary_opts}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, (name, line)


def test_examples_of_settings_and_policy_are_accepted():
    # The recipes' settings name a provider that the reader has yet to add.
    examples = [text for page, text in blocks("toml") if page != "architecture.md"]
    assert examples
    for text in examples:
        if POLICY_KEYS & tomllib.loads(text).keys():
            parse_policy(text.encode())
        else:
            parse_settings(text.replace("BASE64", "A" * 43 + "="), "config.toml")


def test_the_reference_names_every_setting_and_mcp_tool():
    def missing(names, *pages):
        text = "".join((ROOT / f"docs/reference/{page}.md").read_text("utf-8") for page in pages)
        return {name for name in names if not re.search(rf"`\[?{name}\b|(?m:^){name} =", text)}

    def keys(*tables):
        return {field.name for table in tables for field in fields(table)}

    assert missing(keys(Settings, Caps, Provider, Policy, GatePolicy, RunPolicy) - {"name"}, "settings") == set()
    assert missing(keys(Site), "pull-requests") == missing(keys(Updates), "installing") == set()
    assert missing(TOOLS, "agents") == set()


@pytest.mark.parametrize("page", ["README", "docs/getting-started", "docs/concepts"])
def test_both_languages_have_the_same_commands_links_and_figures(page):
    def facts(name):
        text = re.sub(r" +# .*|\.zh-CN", "", (ROOT / name).read_text("utf-8"))
        parts = [re.findall(pattern, text) for pattern in (r"(?s)```.*?```|`[^`]+`", r"\]\((.*?)\)", r"\d+(?:\.\d+)?")]
        return [sorted(set(part)) for part in parts]

    assert facts(f"{page}.zh-CN.md") == facts(f"{page}.md")


def test_help_shows_no_value_beside_a_flag(rebut):
    shown = rebut("review", "--help").out
    assert "--no-sandbox" in shown and "bool" not in shown.lower()
