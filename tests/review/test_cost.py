"""What rebut says a review takes is what is sent."""

import re

import pytest

from scripted import says
from shop import BUG, BUGGY

LARGE = {f"{name}.py": "".join(f"{name.upper()}_{n} = {n:060}\n" for n in range(250)) for name in ("one", "two")}


def told(text):
    least, most = re.search(r"takes (?:(\d+) to )?(\d+) requests?", text).groups()
    return int(least or most), int(most)


@pytest.mark.parametrize(
    ("profile", "sides", "files"),
    [("quick", 1, {}), ("strict", 2, {}), ("bugfix", 1, {}), ("full", 1, {}), ("strict", 1, LARGE), ("full", 1, LARGE)],
)
def test_the_notice_gives_the_fewest_and_the_most_requests(rebut, branch, add_model, profile, sides, files):
    names = ["left", "right"][:sides]
    models = [add_model(name, "openai", max_prompt_chars=30_000) for name in names]
    options = ["--profile", profile, "--no-verify", *(f"--reviewer={name}" for name in names)]
    branch.write({"app.py": BUGGY} | files)
    notice = rebut("review", *options, "--preview", "--format", "json").json["notes"][0]
    counts = []
    for why, reply in (("Calm", says()), ("Busy", {"follow_ups": ["A?", "B?", "C?"]} | says(BUG))):
        branch.git("checkout", "-q", "-b", why)
        branch.write(
            {"app.py": f"{BUGGY}{why} = 1\n"} | {name: text.replace("_", why[0]) for name, text in files.items()}
        )
        for model in models:
            model.review, model.requests = reply, []
        result = rebut("review", *options, "--format", "json")
        counts.append(sum(len(model.requests) for model in models))
        assert result.json["usage"]["attempts"] == counts[-1]
        assert (notice in result.err) == (profile != "quick")
    assert tuple(counts) == told(notice)
