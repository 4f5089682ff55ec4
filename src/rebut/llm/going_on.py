"""Go on with the command that waited for the host: as it was given, where it was given, and on the same content."""

import hashlib
import json
import os
import shlex
import subprocess
from dataclasses import field
from pathlib import Path
from typing import Any

from rebut.core.errors import UserError
from rebut.core.plain import build, stored
from rebut.core.record import dataclass
from rebut.llm.consent import Permit
from rebut.llm.host import Stored, places, request_file
from rebut.llm.tool_command import own_command
from rebut.messages import Message, Text
from rebut.project.invocation import CONVERSATION_VARIABLES, GOES_ON_VARIABLE, Invocation
from rebut.project.rerun import again_with, options_in, rerun_command
from rebut.project.workspace import Workspace
from rebut.store.files import write_whole

_SUFFIX = ".command"
_OWN_VARIABLES = ("REBUT_HOME", "REBUT_NO_RUN")
# A person gave these for one run, or they write where a reviewer may not.
_NOT_FOR_AN_ANSWER = ("--allow", "--no-sandbox", "--post", "--apply")


@dataclass
class Waited:
    """It is kept beside each request, and holds no secret."""

    root: str
    state: str
    folder: str
    again: str = ""
    """The command. Empty for one that goes on in its own way, as a batch does."""
    obstacle: Text | None = None
    """Why no answer may go on with it."""
    call: dict[str, Any] | None = None
    in_server: bool = False
    """Only the MCP server that was called can go on."""
    new: bool = False
    subject: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    """The names of the key variables that were set. Without them, providers would fail and masking would differ."""
    files: dict[str, str] = field(default_factory=dict)
    """By name, the hash of each that it has read."""
    stdin: str = ""


@dataclass
class WentOn:
    note: Text | None = None
    """Why it did not."""
    again: str = ""
    """The command that then does."""
    exit_code: int | None = None
    output: str = ""

    def data(self, request: str, answer: Stored) -> dict[str, Any]:
        result = json.loads(self.output) if self.output else None
        said = {"exit_code": self.exit_code, "result": result, "note": self.note and str(self.note)}
        return {"id": request, "stored": True, "pending": answer.pending, **said, "again": self.again or None}


def leave_command(ws: Workspace, request: str, permit: Permit) -> None:
    waited = Waited(str(ws.repo.root), str(ws.repo.state), str(ws.repo.cwd), variables=places())
    if ws.invocation and ws.invocation.words[0] != "fanout":
        _describe(ws, ws.invocation, permit, waited)
    write_whole(request_file(ws, request, _SUFFIX), json.dumps(stored(waited)).encode())


def waited_for(ws: Workspace, request: str) -> Waited | None:
    return waited_beside(request_file(ws, request, _SUFFIX))


def waited_beside(file: Path) -> Waited | None:
    """`file` is any of a request's."""
    try:
        return build(Waited, json.loads(file.with_suffix(_SUFFIX).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def held_back(waited: Waited | None, answer: Stored) -> WentOn | None:
    """None if this answer is the one to go on."""
    if answer.missing:
        return WentOn(Message("host.more-wait", n=answer.missing))
    if not answer.wanted:
        return WentOn(Message("host.not-wanted"))
    if not waited or not waited.again:
        return WentOn(Message("host.more-wait", n=answer.pending) if answer.pending else Message("host.run-again"))
    if waited.obstacle:
        return stopped(waited, waited.obstacle)
    for name, known in waited.files.items():
        if not (file := Path(waited.folder, name)).is_file() or _hash(file.read_bytes()) != known:
            return stopped(waited, Message("host.file-changed", name=name))
    return None


def stopped(waited: Waited, why: Text) -> WentOn:
    return WentOn(Message("host.stopped", why=why), waited.again)


def go_on(waited: Waited, style: str, *, shown: bool = False) -> WentOn:
    """In a process of its own, with no person behind it. If `shown`, that writes to this one's terminal."""
    if waited.in_server:
        return stopped(waited, Message("host.in-server"))
    if unset := [name for name in waited.keys if not os.environ.get(name)]:
        return stopped(waited, Message("host.no-key", names=unset))
    if not Path(waited.folder).is_dir():
        return stopped(waited, Message("host.no-folder", folder=waited.folder))
    command = again_with(waited.again, "--new") if waited.new else waited.again
    given, words = shlex.split(command)[1:], shlex.split(again_with(command, "--format", style))[1:]
    dropped = {*places(), *_OWN_VARIABLES, *CONVERSATION_VARIABLES, "REBUT_TASK"}
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    env |= waited.variables | {GOES_ON_VARIABLE: json.dumps([given, waited.subject])}
    pipe, out = subprocess.PIPE, None if shown else subprocess.PIPE
    with subprocess.Popen(own_command(*words), cwd=waited.folder, env=env, stdin=pipe, stdout=out, stderr=pipe) as run:
        try:
            printed, errors = run.communicate(waited.stdin.encode(errors="surrogateescape"))
        except KeyboardInterrupt:
            # So that it tidies up, which a kill would not let it do.
            run.terminate()
            run.communicate()
            raise
    last = errors.decode(errors="replace").strip().rpartition("\n")[2]
    if run.returncode not in (0, 1, 3, 4) or not (printed or shown):
        return stopped(waited, last.removeprefix("rebut: ") or Message("host.ended", code=run.returncode))
    return WentOn(exit_code=run.returncode, output=(printed or b"").decode(errors="replace"))


def located(name: str) -> tuple[str, Waited | None]:
    """The id in a request's name. Where that is its file, also the place of its project."""
    file = Path(name)
    if file.name == name and not file.suffix:
        return name, None
    if not file.name or not (waited := waited_beside(file)):
        raise UserError(Message("reply.unknown-request", request=name))
    return file.stem, waited


def _describe(ws: Workspace, invocation: Invocation, permit: Permit, waited: Waited) -> None:
    words, given = invocation.words, options_in(shlex.join(invocation.words))
    waited.again, waited.subject, waited.new = rerun_command(ws, words), invocation.subject, "--new" in given
    waited.keys = sorted(name for name in ws.key_variables if os.environ.get(name))
    waited.variables |= {name: os.environ[name] for name in _OWN_VARIABLES if name in os.environ}
    waited.variables |= {"REBUT_TASK": permit.task, "REBUT_CONVERSATION": permit.conversation}
    allowed_there = bool(permit.run) and any(consent.run == permit.run for consent in ws.consents.given())
    waited.in_server = invocation.call is not None and (allowed_there or words[0] == "delegate")
    stdin = b"".join(each.data for each in invocation.documents if not each.path).decode(errors="surrogateescape")
    waited.files = {str(each.path): _hash(each.data) for each in invocation.documents if each.path}
    if options := [option for option in _NOT_FOR_AN_ANSWER if option in given]:
        waited.obstacle = Message("host.not-for-an-answer", options=options)
    elif any(ws.mask(text) != text for text in (stdin, shlex.join(words), *words)):
        waited.obstacle = Message("host.holds-secret")
    elif pipes := [name for name in waited.files if name.startswith(("/dev/fd/", "/dev/stdin", "/proc/"))]:
        waited.obstacle = Message("host.read-once", name=pipes[0])
    else:
        waited.stdin, waited.call = stdin, invocation.call


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
