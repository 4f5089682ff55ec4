import io
import json
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from cli import configure, one_sentence
from rebut.advice.transcript import Transcript
from rebut.advice.views import Speech
from rebut.cli.views import Terminal
from rebut.core import secrets
from rebut.report.text import Printer
from scripted import Stream

END = "\n=== END OF REVIEW ===\n"
TOKEN, PASSWORD = "ghp_" + "a1B2" * 9, "Zq8#vT3m9xLp2w"
ROW = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


def speaks(text, moderator=""):
    return lambda request: f"The summary.\n{moderator}{END}" if request["role"] == "moderator" else text + END


@pytest.mark.parametrize(
    ("rounds", "speaker", "moderator", "agreed", "heading"),
    [
        (1, "", "AGREEMENT: yes", True, "Summary: they agree"),
        (1, "", "**AGREEMENT: no**", False, "Summary: no agreement was reached"),
        (1, "AGREEMENT: yes", "", None, "Summary"),
        (2, "AGREEMENT: yes", "AGREEMENT: no", False, "Summary: no agreement was reached"),
        (2, "AGREEMENT: no", "AGREEMENT: yes", False, "Summary: no agreement was reached"),
    ],
)
def test_agreement_is_what_was_said(rebut, branch, model, rounds, speaker, moderator, agreed, heading):
    model.discuss = speaks(f"Use a queue.\n{speaker}", moderator)
    assert rebut("discuss", "Which?", "--rounds", rounds).out.endswith(f"{heading}\n  The summary.\n")
    assert rebut("discuss", "Which?", "--rounds", rounds, "--format", "json").json["agreed"] is agreed


def test_a_focus_is_for_all_or_for_one_speaker(rebut, branch, add_model):
    one, two, _ = add_model("one"), add_model("two"), add_model("idle", allow=False)
    one.discuss = two.discuss = speaks("Fine.")
    assert rebut("discuss", "Which?", "--rounds", 2, "--focus", "two=the cost", "--focus", f"x={TOKEN}").code == 0
    assert ["the cost" in r["prompt"] for r in one.requests + two.requests] == [False] * 3 + [True] * 2
    assert all("x=[masked]" in r["prompt"] for r in one.requests[:2] + two.requests)
    one_sentence(rebut("discuss", "Which?", "--focus", "idle=speed"), "idle does not speak", "two/discussant")


@pytest.mark.parametrize("kind", ["openai", "command"])
def test_a_speech_is_shown_before_it_has_ended(rebut, branch, add_model, kind, monkeypatch):
    seen, first = threading.Event(), "Use a queue. It"
    model = add_model("main", "openai")
    model.review = model.discuss = speaks(f"{first} is simple.")
    if kind == "command":
        gate = branch.root.parent / "seen"
        script = f"import os, time\nprint({first!r}, end='', flush=True)\nwhile not os.path.exists({str(gate)!r}):"
        script += f" time.sleep(0.01)\nprint(' is simple.' + {END!r})"
        configure({"slow": {"kind": kind, "command": [sys.executable, "-ISc", script], "timeout": 60}})
    else:
        frames = [{"delta": {"content": first}}, {"delta": {"content": f" is simple.{END}"}, "finish_reason": "stop"}]
        events = [f"data: {json.dumps({'choices': [frame]})}\n\n".encode() for frame in frames]

        def stream(handler):
            handler.rfile.read(int(handler.headers["Content-Length"]))
            handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + events[0])
            handler.wfile.write(events[1] if seen.wait(60) else b"")

        monkeypatch.setattr(model._server.RequestHandlerClass, "do_POST", stream)
    name = "slow" if kind == "command" else "main"
    with rebut.start("discuss", "Which?", "--rounds", 1, "--reviewer", name, "--allow", name) as run:
        start = f"\nRound 1: {name}/discussant\n  Use a queue."
        assert run.stdout.read(len(start)) == start
        seen.set(), (branch.root.parent / "seen").touch()
        assert run.stdout.read().startswith(f" It is simple.\n\nRound 1: {name}/sceptic\n  {first} is simple.\n")
    assert run.returncode == 0


def test_a_speech_that_is_cut_off_says_so(rebut, branch, add_model):
    one, two = add_model("one", "openai"), add_model("two", "openai")
    configure(fallback=False)
    one.review, two.review = Stream("Drop the table. But fir", finish=None), f"Keep it.{END}"
    shown = rebut("discuss", "Which?")
    assert shown.code == 3 and "Round 1: two/discussant\n  Keep it.\n\n" in shown.out
    assert shown.out.count("Drop the table.\n  [Broken off.") == shown.out.count("Drop the table") > 0
    views = rebut("discuss", "Which?", "--format", "json").json
    assert ([speech["text"] for speech in views["speeches"]], views["agreed"]) == (["Keep it."], None)


PIECES = [
    *("It works. ", "- A list item\n", "\n\n", "No stop ", "很好。", "word " * 12, "Done.\r\n", "\n::error::x\n"),
    *("\x1b[2J", "\x1b]0;x. \x07", f" {TOKEN} ", f" Try {PASSWORD}. It is ", f'\npassword = "{PASSWORD}"\n'),
    *(f"\n-----BEGIN PRIVATE KEY-----\n{ROW}\n{ROW}\n", "\n```\nx = 1.\n\ny\n```\n"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.integers(1, 30), st.booleans())
def test_however_it_arrives_it_is_printed_as_if_it_had_come_whole(pieces, size, terminal):
    text = "So. " + "".join(pieces) + "\nEnd."

    def printed(step):
        console = Console(file=io.StringIO(), force_terminal=terminal, width=40, color_system=None)
        transcript = Transcript(Terminal(Printer("en", console)), secrets.mask)
        turns = [transcript.listener(Speech(name, "discussant", "")) for name in "ab"]
        sent = f"<think>Hm. No.</think>{text}\nAGREEMENT: no.\n\n{END}"
        for end in range(0, len(sent), step):
            for turn in turns:
                turn.hear(sent[:end])
        for turn in reversed(turns):
            turn.end(f"{text}\nAGREEMENT: no.")
        return console.file.getvalue()

    assert (shown := printed(size)) == printed(10_000)
    assert not any(bad in shown for bad in ("\x1b", TOKEN[4:], ROW, "Hm.", "AGREEMENT", "\n  ::error"))
