"""Each failure that a service sends, followed from the wire to whoever answers in the end."""

from contextlib import closing
from unittest import mock

import pytest

from cli import configure
from rebut.advice.views import current_work
from rebut.llm.replies import ReviewReply
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.review.work import client_for
from scripted import Model
from service_failures import CASES
from shop import FIXED

# The keys that it is asked with, who answers, and whether it counts. `twin` shares the bill of `main`.
ROUTES = {
    "quota": ("ab", "other", False),
    "rate_limit": ("abababa", "other", False),
    "overload": ("aba", "twin", False),
    "connection": ("aba", "twin", True),
    "cut_off": ("ab", "twin", False),
    "length": ("ab", "twin", False),
    "too_long": ("a", "main", False),
    "tool_protocol": ("a", "twin", True),
    "auth": ("ab", "twin", True),
    "unknown_model": ("a", "twin", True),
    "refusal": ("a", "twin", True),
}


@pytest.mark.parametrize("kind", sorted({kind for kind, _, _ in CASES.values()}))
def test_each_failure_takes_its_route(branch, monkeypatch, kind):
    branch.write({"app.py": FIXED})
    monkeypatch.setattr("rebut.llm.recorder.time", mock.Mock())
    with closing(Model()) as failing, closing(Model()) as sound:
        pool = {"api_key_env": "KEY_a", "spare_key_envs": ["KEY_b"], "billing_group": "one", "quality": 2}
        groups = {"twin": "one", "other": "two"}
        configure({"main": failing.settings(kind) | pool})
        ranked = sound.settings("openai") | {"quality": 2}
        configure({name: ranked | {"billing_group": group} for name, group in groups.items()})
        options = Options(allow=["main", *groups])
        with Workspace(branch.root) as ws:
            work, current = current_work(ws, options)
            ws.db.rows("PRAGMA synchronous = OFF")
            for case, (_, failing.review, expected) in (row for row in CASES.items() if row[1][0] == kind):
                failing.requests.clear()
                for key in "ab":
                    monkeypatch.setenv(f"KEY_{key}", f"{abs(hash(case))}-key-{key}")
                with client_for(work, options, current) as models:
                    keys, answer = followed(models, case, failing)
                assert (keys, answer.provider.name, bool(models.health.failed)) == ROUTES[expected], case
                assert answer.outcome == ("too_long" if expected == "too_long" else "ok"), case


def followed(models, case, failing):
    (reviewer,) = models.require("general")
    answer = models.ask_one(reviewer, lambda by: models.question(by, "review", [], remarks=[case]), ReviewReply)
    return "".join(str(request["headers"]).partition("-key-")[2][0] for request in failing.requests), answer
