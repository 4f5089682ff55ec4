"""Six specialists on accounts with low limits. Pauses only move the account's own clock."""

import json
import threading
from types import SimpleNamespace

import pytest

from rebut.llm.concurrency import Account, Slot
from scripted import Stream, says
from shop import FIXED


def refusal(status=429, headers=None):
    return Stream(json.dumps({"error": {"message": "Too many."}}), status=status, headers=headers or {})


@pytest.fixture(autouse=True)
def pauses(branch, monkeypatch):
    branch.write({"app.py": FIXED})
    taken = []
    monkeypatch.setattr("rebut.llm.recorder.time", SimpleNamespace(sleep=taken.append))
    return taken


class FewAtOnce:
    """It answers nothing until `first` requests have come, so they are sure to overlap."""

    def __init__(self, most, first, refused):
        self.most, self.first, self.refused = most, first, refused
        self.running = self.came = self.peak = 0
        self.changed = threading.Condition()

    def __call__(self, request):
        with self.changed:
            self.came += 1
            self.changed.notify_all()
            self.peak = max(self.peak, self.running + 1)
            is_refused = self.running == self.most
            self.running += not is_refused
            # A refusal waits too: after it, rebut would hold back the requests that have not started.
            assert self.changed.wait_for(lambda: self.came >= self.first, 60)
            if is_refused:
                return self.refused
            self.changed.wait(0.05)
            self.running -= 1
        return says()


@pytest.mark.parametrize(
    ("most", "refused"), [(1, refusal()), (2, refusal(429, {"Retry-After": 1})), (1, refusal(503))]
)
def test_an_account_that_takes_few_at_once_gives_a_whole_review(rebut, add_model, most, refused):
    add_model("main", "openai").review = FewAtOnce(most, 6, refused)
    report = rebut.review("--profile", "full")
    assert report["verdict"] == "pass" and len(report["calls"]) >= 6
    assert report["usage"]["attempts"] <= 2 * len(report["calls"]) + 2


def test_max_concurrent_is_never_passed(rebut, add_model):
    account = add_model("main", "openai", max_concurrent=2).review = FewAtOnce(2, 2, refusal())
    report = rebut.review("--profile", "full")
    assert (report["verdict"], account.peak, report["usage"]["attempts"]) == ("pass", 2, len(report["calls"]))


def test_silence_lowers_the_limit_only_if_another_was_answered_and_the_limit_rises_again(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 1000)
    monkeypatch.setattr("rebut.llm.concurrency.time", clock)
    served, waiting = Slot(account := Account(), None), Slot(account, None)
    for slot in (served, waiting):
        slot.take(), slot.begin_attempt()
    assert not waiting.lower_limit_after("timeout")
    served.succeed(), served.leave()
    assert waiting.lower_limit_after("timeout")
    waiting.succeed()
    assert account.limit == 1
    clock.monotonic = lambda: 1061
    waiting.succeed()
    assert account.limit == 2


@pytest.mark.parametrize("headers", [{}, {"Retry-After": 1}])
def test_a_limit_per_minute_is_waited_out(rebut, add_model, pauses, headers):
    answered, counting = [], threading.Lock()

    def two_a_minute(request):
        with counting:
            if sum(moment > sum(pauses) - 60 for moment in answered) == 2:
                return refusal(headers=headers)
            answered.append(sum(pauses))
        return says()

    add_model("main", "openai").review = two_a_minute
    assert rebut.review("--profile", "full")["verdict"] == "pass" and answered[-1] >= 120


def test_a_limit_that_lasts_is_waited_for_once_and_not_by_each_specialist(rebut, add_model, pauses):
    add_model("main", "openai").review = refusal()
    report = rebut.review("--profile", "full")
    assert {call["outcome"] for call in report["calls"]} == {"rate_limit"} and 60 < sum(pauses) < 120
