"""One run of a command: its variables, its services, and what it left behind."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rebut.config.policy import RunPolicy
from rebut.core.job import NOT_RUN, OUTPUT, OWN, PICTURES, PROJECT, REMARKS, SCRATCH, Job
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.languages.tools import Tools
from rebut.messages import Message, Text
from rebut.sandbox.copy import encoded, is_direct, put
from rebut.sandbox.environment import search_path
from rebut.sandbox.isolation import Folders, Isolation
from rebut.sandbox.output import cleared, masked_report, tidy
from rebut.sandbox.pictures import gathered
from rebut.sandbox.watch import Ended, watch
from rebut.store.pictures import Pictures

_MOST_COLLECTED_BYTES = 50_000_000
# Tests of terminal output fail under NO_COLOR or a dumb terminal. Colours are taken out of the output afterwards.
_STEADY = {"LANG": "C.UTF-8", "TZ": "UTC", "TERM": "xterm", "USER": "rebut", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Launcher:
    isolation: Isolation
    policy: RunPolicy
    pictures: Pictures

    def launch(self, job: Job, folders: Folders, tools: Tools, mask: Callable[[str], str]) -> Run:
        seen, scratch = self.isolation.seen(folders), folders.own / "scratch"

        def placed(text: str) -> str:
            return re.sub(f"({PROJECT})|{OWN}(?=/)", lambda match: str(seen.copy if match[1] else seen.own), text)

        for folder in (scratch, folders.own / "home", folders.own / "cache", folders.tmp):
            folder.mkdir(parents=True)
        for name, text in (job.scratch | {"not-run": "not-started"}).items():
            put(scratch, name, encoded(placed(text)))
        for name, text in tools.files.items():
            put(folders.own, name, encoded(placed(text)))
        for path, source in tools.copied.items():
            if is_direct(file := folders.copy / path) and file.parent.is_dir() and not file.exists():
                shutil.copy2(source, file)
        for name, words in tools.commands.items():
            text = f'#!/bin/sh\nexec {shlex.join(map(placed, words))} "$@"\n'
            put(folders.own, f"bin/{name}", os.fsencode(text), program=True)
        variables = [f"{name}={value}" for name, value in self._variables(job, tools, seen).items()]
        services = self.policy.services if job.services else []
        inner = ["/usr/bin/env", "-i", *variables, "/bin/sh", "-c", _opening(services), "sh", *job.command]
        seconds, began = job.timeout or self.policy.timeout, time.monotonic()
        command = [*self.isolation.enclose(folders, tools), *map(placed, inner)]
        ended = watch(
            command, folders.copy, seconds, self.policy.memory_mb, own_group=not self.isolation.holds_processes
        )
        took = round(time.monotonic() - began, 3)
        names = _names(folders, seen, tools)
        output = tidy(ended.output, names, mask)
        if obstacle := _obstacle(ended, _read(scratch / "not-run"), placed(job.command[0]), services):

            def hidden(text: str) -> str:
                return tidy(encoded(text), names, mask)

            detail = obstacle.altered(hidden) if isinstance(obstacle, Message) else hidden(obstacle)
            return Run("could_not_run", None, output, detail, seconds=took)
        files = {name: found for name in job.collect if (found := _read(scratch / name)) is not None}
        files |= {OUTPUT: ended.output.decode(errors="replace")} if OUTPUT in job.collect else {}
        # Angle brackets would break collected XML.
        names = {path: name.replace("<", "[").replace(">", "]") for path, name in names.items()}
        collected = {name: cleared(text, names, partial(masked_report, mask)) for name, text in files.items()}
        if ended.late:
            run = Run("timeout", None, output, Message("sandbox.stopped-after", seconds=seconds), collected, took)
        else:
            run = Run("failed" if ended.code else "passed", ended.code, output, None, collected, took)
        if not job.script:
            return run
        remarks = tidy(encoded(_read(scratch / REMARKS) or ""), _names(folders, seen, tools), mask).splitlines()
        # Nothing can mask a picture.
        pictures, mentions = gathered(scratch / PICTURES, self.pictures, mask) if job.masked else ([], [])
        return replace(run, output=_before_last_line(output, [*remarks, *mentions]), pictures=pictures)

    def _variables(self, job: Job, tools: Tools, seen: Folders) -> dict[str, str]:
        own = {"HOME": str(seen.own / "home"), "TMPDIR": str(seen.tmp), "PYTHONHASHSEED": str(job.attempt)}
        variables = _STEADY | own | dict(tools.variables) | self.policy.env | job.env
        imports = [table.get("PYTHONPATH", "") for table in (self.policy.env, tools.variables, job.env)]
        programs = [self.policy.env.get("PATH", ""), job.env.get("PATH", ""), *search_path(tools)]
        for name, lists in (("PYTHONPATH", imports), ("PATH", programs)):
            places = [folder for listed in lists for folder in listed.split(os.pathsep) if folder]
            variables[name] = os.pathsep.join(str(seen.copy / folder) for folder in places)
        return variables


def _names(folders: Folders, seen: Folders, tools: Tools) -> dict[str, str]:
    names = {str(mount.place): mount.label for mount in reversed(tools.mounts) if mount.label}
    names |= {str(seen.tmp): "/tmp", str(seen.own): OWN}
    return names | {str(folders.place): ".", str(seen.copy): "."}


def _before_last_line(output: str, lines: list[str]) -> str:
    """That one is the script's own summary, which the report quotes."""
    if not lines:
        return output
    before, _, last = output.rstrip().rpartition("\n")
    return "\n".join(filter(None, [before, *lines, last])) + "\n"


def _opening(services: list[str]) -> str:
    note, log = f'"{NOT_RUN}"', f'"{SCRATCH}/services.log"'
    lines = []
    for number, service in enumerate(services):
        lines.append(f"echo service-{number} >{note}")
        lines.append(f"/bin/sh -c {shlex.quote(service)} >>{log} 2>&1 || {{ cat {log}; exit 1; }}")
    lines.append(f'command -v "$1" >/dev/null || {{ echo no-program >{note}; exit 1; }}')
    # Not `exec`: the shell turns a crash into an exit code, which tells it from a kill from outside.
    return "\n".join([*lines, f"rm {note}", '"$@"', "exit $?"])


def _obstacle(ended: Ended, not_run: str | None, program: str, services: list[str]) -> Text | None:
    if ended.excess:
        return Message("sandbox.stopped", excess=ended.excess)
    if ended.code < 0 and not ended.late:
        return Message("sandbox.killed")
    reasons = {
        f"service-{number}": Message("sandbox.service-failed", name=name) for number, name in enumerate(services)
    }
    reasons["not-started"] = Message("sandbox.not-started")
    reasons["no-program"] = Message("sandbox.no-program", name=program)
    return not_run and reasons.get(not_run.strip(), not_run.strip())


def _read(file: Path) -> str | None:
    if not is_direct(file) or not file.is_file() or file.stat().st_size > _MOST_COLLECTED_BYTES:
        return None
    return file.read_bytes().decode(errors="replace")
