"""Run the command line as a user does: arguments and standard input in, exit code and output out."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import rebut
from rebut.cli.main import main

SOURCE = str(Path(rebut.__file__).parent.parent)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


class Rebut:
    def __init__(self, cwd):
        self.cwd = cwd

    def __call__(self, *args, cwd=None, stdin=b""):
        """In this process, which saves the start of an interpreter; `process` uses a real one."""
        streams = [io.TextIOWrapper(io.BytesIO(data), encoding="utf-8") for data in (stdin, b"", b"")]
        patched = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True), argv=["rebut", *map(str, args)])
        with contextlib.chdir(cwd or self.cwd), mock.patch.multiple(sys, **patched):
            try:
                main()
            except SystemExit as stop:
                code = stop.code or 0
        for stream in streams:
            stream.flush()
        return Result(code, *(stream.buffer.getvalue().decode() for stream in streams[1:]))

    def start(self, *args, python=(), **options):
        pipe = subprocess.PIPE
        options = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, "cwd": self.cwd} | options
        command = [sys.executable, *python, "-m", "rebut", *map(str, args)]
        return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": SOURCE}, encoding="utf-8", **options)

    def process(self, *args, **options):
        started = self.start(*args, **options)
        out, err = started.communicate(timeout=120)
        return Result(started.returncode, out, err)

    def review(self, *args, **options):
        """The JSON report, whose verdict must agree with the exit code."""
        return self._verdict(self("review", *args, "--format", "json", **options))

    def gate(self, *args, **options):
        return self._verdict(self("gate", *args, "--format", "json", **options))

    def _verdict(self, result):
        report = result.json
        assert result.code == {"pass": 0, "block": 1, "inconclusive": 3, "waiting": 4}[report["verdict"]]
        return report


def configure(providers=None, **top):
    """Add to the user's settings."""
    path = Path(os.environ["REBUT_HOME"], "config.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_text() if path.exists() else "unattended = true\n"
    tables = "".join(f"\n[providers.{name}]\n{_rows(table)}" for name, table in (providers or {}).items())
    path.write_text(_rows(top) + before + tables)
    return path


def _rows(table):
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_value(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def one_sentence(result, *words):
    """Bad input: exit 2, and one line that names the cause."""
    assert result.code == 2, result
    lines = [line for line in result.err.splitlines() if not line.startswith("probes:")]
    assert len(lines) == 1 and lines[0].startswith("rebut: "), result.err
    for word in words:
        assert word in lines[0]


def add_forge(kind, url):
    """Its token goes in FORGE_TOKEN."""
    table = {"kind": kind, "url": url, "token_env": "FORGE_TOKEN", "network": "loopback"}
    with configure().open("a") as file:
        file.write(f"\n[forges.{kind}]\n{_rows(table)}")
