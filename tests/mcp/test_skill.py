import re
import shlex
from importlib import resources

import typer
import yaml

from rebut.cli.app import build_app
from rebut.core.profiles import PROFILES

SKILL = (resources.files("rebut") / "skill/SKILL.md").read_text(encoding="utf-8")


def test_it_is_short_and_says_when_it_applies_in_both_languages():
    front = yaml.safe_load(SKILL.split("---\n")[1])
    assert len(SKILL.splitlines()) < 150 and front["name"] == "rebut" and len(front["description"]) <= 1024
    asked = ("second opinion", "double", "design review", "discussion", "第二意见", "双审", "设计评审", "讨论")
    assert [words for words in asked if words not in front["description"]] == []


def test_every_command_and_option_in_it_exists():
    verbs = typer.main.get_command(build_app([])).commands
    verbs = verbs | {f"batch {name}": command for name, command in verbs["batch"].commands.items()}
    options = {verb: {n for p in command.params for n in p.opts + p.secondary_opts} for verb, command in verbs.items()}
    spans = [shlex.split(span) for span in re.findall(r"`((?:rebut |--)[^`]+)`", SKILL)]
    assert len(spans) > 20 and all(words in SKILL for words in ("rebut batch files", "--rounds", "rebut revoke"))
    for words in spans:
        if words[0] == "rebut":
            known = options[" ".join(words[1 : 3 if words[1] == "batch" else 2])]
        else:
            known = options["review"] | options["batch files"]
        assert {word for word in words if word.startswith("--")} <= known, words
    assert set(re.findall(r"--profile (\w+)", SKILL)) <= set(PROFILES)


def test_the_excuses_are_answered_just_before_the_step():
    step = next(section for section in SKILL.split("\n## ") if "`rebut review" in section)
    before = step[: step.index("`rebut review")]
    assert all(excuse in before for excuse in ("tests pass", "It is simple", "I checked it myself"))
