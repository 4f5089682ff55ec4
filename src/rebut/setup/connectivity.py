"""Try a provider with a made-up review, in which it has to read a file. Nothing of the project is in it."""

import os
from pathlib import Path

from rebut.config.provider import Provider
from rebut.git.scratch import temporary
from rebut.llm.ask import ask
from rebut.llm.channels.registry import reads_folders
from rebut.llm.consent import Permit
from rebut.llm.recorder import Recorder
from rebut.llm.replies import ReviewReply, schema_of
from rebut.llm.request import Request
from rebut.llm.tools import Tool, ToolError
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.roles.prompts import frame
from rebut.store import folders

PURPOSE = "connectivity"
_FILE = "check.txt"
_REMEDIES = {
    "quota": Message("doctor.remedy-quota"),
    "rate_limit": Message("doctor.remedy-wait"),
    "overload": Message("doctor.remedy-wait"),
    "connection": Message("doctor.remedy-connection"),
    "timeout": Message("doctor.remedy-timeout"),
    "unknown_model": Message("doctor.remedy-unknown-model"),
    "refusal": Message("doctor.remedy-refusal"),
    "missing_program": Message("doctor.remedy-missing-program"),
    "too_long": Message("doctor.remedy-too-long"),
    "cap": Message("doctor.remedy-cap"),
    "cut_off": Message("doctor.remedy-cut-off"),
    "malformed": Message("doctor.remedy-malformed"),
    "tool_protocol": Message("doctor.remedy-tool-protocol"),
    "blind": Message("doctor.remedy-blind"),
}


def try_provider(ws: Workspace, permit: Permit, provider: Provider) -> tuple[str, Text]:
    """The outcome, as a call has one, and what happened."""
    word, looks, reads = os.urandom(6).hex(), [], provider.access == "tools"

    def read(path: str) -> str:
        if Path(path).name != _FILE:
            raise ToolError(f"the only file is {_FILE}")
        looks.append(path)
        return word

    where = "in the folder `head_dir`" if reads_folders(provider) else "with your tool `read`"
    task = f"Read the file {_FILE} {where}. Report one P3 finding, whose title is the word in that file."
    prompt = f"{frame('review')}\n\nThis only tests the connection. {task if reads else 'Approve, with no findings.'}"
    # A request is named by its trees too, so with new ones each time it is never replayed.
    request = Request("review", PURPOSE, "You test a set-up.", prompt, schema_of("review"), "", os.urandom(8).hex())
    with temporary() as folder:
        (folder / _FILE).write_text(word + "\n")
        named = dict.fromkeys(("base_dir", "head_dir"), str(folder))
        recorder = Recorder(ws, permit, lambda make: named)
        answer = ask(recorder, provider, request, ReviewReply, [Tool("read", "A file.", {"path": "string"}, {}, read)])
    if answer.outcome != "ok" or answer.value is None:
        return answer.outcome, answer.detail
    if not reads:
        return "ok", Message("doctor.answered", where=provider.where)
    if looks or word in repr(answer.value):
        return "ok", Message("doctor.read-and-answered", where=provider.where)
    return "blind", Message("doctor.did-not-read")


def remedy_for(provider: Provider, outcome: str) -> Message:
    if outcome == "auth":
        if variable := provider.empty_header_variable or provider.api_key_env:
            return Message("doctor.remedy-key", variable=variable)
        signs_in = provider.command or provider.api_key_command
        return Message("doctor.remedy-sign-in") if signs_in else Message("doctor.remedy-key-variable")
    return _REMEDIES.get(outcome, Message("doctor.remedy-settings", name=provider.name, file=folders.settings_file()))
