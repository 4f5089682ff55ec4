"""Follow the recipes of docs/architecture.md, each in a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

import rebut as package
from cli import configure
from projects import needs_sandbox
from scripted import says

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
PERL, RUBY, CONFLICT, PLAIN = re.findall(r"(?s)```python\n(.*?)```", PAGE)


@pytest.fixture
def extended(tmp_path, repo):
    copy = shutil.copytree(Path(package.__file__).parent, tmp_path / "src/rebut")

    def extend(file, text, registry=None, *edits):
        (copy / file).write_text(text)
        for old, new in edits:
            (copy / registry).write_text((copy / registry).read_text().replace(old, new, 1))

        def run(*args):
            command = [sys.executable, "-m", "rebut", *args, "--format", "json"]
            env = os.environ | {"PYTHONPATH": str(copy.parent)}
            done = subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True)
            assert done.stdout, done.stderr
            return json.loads(done.stdout)

        return run

    return extend


def findings(report):
    return [(found["kind"], found["file"], found["title"]) for found in report["findings"]]


@needs_sandbox
@pytest.mark.skipif(not shutil.which("prove"), reason="needs Perl")
def test_a_language_with_tests_and_scripts(extended, repo):
    rebut = extended("languages/perl.py", PERL, "core/paths.py", ('"pl pm"', '"pl pm t"'))
    code, test = "package Shop; sub total { $_[0] + $_[1] } 1;\n", "use Shop; use Test::More tests => 1;"
    repo.commit({"lib/Shop.pm": code, "t/shop.t": f"{test} is(Shop::total(1, 2), 3);\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"lib/Shop.pm": code.replace("+", "-")})
    assert [found[:2] for found in findings(rebut("review", "--profile", "probes", "--run"))] == [
        ("test-broke", "lib/Shop.pm")
    ]
    repo.write({"check.pl": "use lib 'lib'; use Shop; exit(Shop::total(1, 2) != 3);\n"})
    assert rebut("try", "check.pl")["result"] == "broken"


def test_a_language_with_some_of_its_syntax(extended, branch):
    rebut = extended("languages/ruby.py", RUBY)
    branch.write({"lib/shop.rb": "def total\n  raise NotImplementedError\nend\n", "test/a.rb": "total\n"})
    assert findings(rebut("review", "--profile", "probes")) == [("stub", "lib/shop.rb", "`total` is a stub")]


def test_a_probe_with_plain_strings(extended, branch):
    rebut = extended("probes/conflict.py", CONFLICT, "probes/static.py", ('"secret",', '"secret", "conflict",'))
    branch.write({"README.md": "<<<<<<< HEAD\nA shop.\n"})
    report = rebut("review", "--profile", "probes", "--lang", "zh")
    assert findings(report) == [("conflict-marker", "README.md", "A merge conflict is left")]


def test_a_provider_with_a_protocol_of_its_own(extended, branch):
    asked = []

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"text": json.dumps(says()), "end": "stop"}).encode())

    row = '"plain": Kind("plain"),'
    rebut = extended("llm/channels/plain.py", PLAIN, "config/kinds.py", ('"ollama": Kind', f'{row} "ollama": Kind'))
    branch.write({"new.txt": "Words.\n"})
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        configure(
            {"mine": {"kind": "plain", "base_url": address, "model": "m", "network": "loopback", "access": "packet"}}
        )
        report = rebut("review", "--reviewer", "mine", "--allow", "mine")
        server.shutdown()
    ((path, body),) = asked
    assert (report["verdict"], path) == ("pass", "/generate") and "Words." in body["prompt"]
