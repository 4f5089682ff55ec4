"""Review a small web shop whose tests are green and whose new button does nothing, then review its fix."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import resources
from pathlib import Path

from rebut.config.policy import Policy
from rebut.config.provider import Provider
from rebut.config.settings import Settings
from rebut.core.errors import UserError
from rebut.core.progress import Progress
from rebut.core.report import Report
from rebut.core.run import Picture
from rebut.git.command import Git
from rebut.git.copies import remove
from rebut.languages.drive import interpreter, why_no_browser
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.report.pictures import file_name
from rebut.review.options import Options
from rebut.review.pipeline import review
from rebut.sandbox.options import RunOptions, runner_for
from rebut.setup import demo_replies
from rebut.setup.demo_replies import BROKEN, MENDED, PAGE
from rebut.store import folders
from rebut.store.locks import exclusive

PURPOSE = "Add discount codes to the checkout"
_REVIEWER = "scripted"
_RECITE = "import json, sys; print(json.dumps(json.load(open(sys.argv[1]))[json.load(sys.stdin.buffer)['stage']]))"


class Demo:
    def __init__(self, ws: Workspace, folder: Path) -> None:
        self.ws, self.folder = ws, folder
        self._page, self._replies = ws.repo.root / PAGE, folder / "replies.json"
        reviewer = Provider("command", command=[sys.executable, "-IS", "-c", _RECITE, str(self._replies)])
        # None of the user's own providers, so that none can be asked.
        providers, own = {_REVIEWER: replace(reviewer, name=_REVIEWER)}, ws.settings
        ws.settings = Settings(unattended=True, lang=own.lang, providers=providers, chromium=own.chromium)
        self._run = RunOptions(python=str(interpreter()), required=False)
        runner = runner_for(ws, Policy(), self._run, recorded=False)
        self.no_sandbox, self.no_browser = runner.unavailable, why_no_browser(runner.machine)

    def run_tests(self) -> str:
        """How they ended. This is rebut's own code, so it needs no sandbox."""
        env = {key: value for key, value in os.environ.items() if key != "PYTHONSAFEPATH"} | {"NO_COLOR": "1"}
        command = [sys.executable, "-B", "-m", "unittest"]
        done = subprocess.run(command, cwd=self.ws.repo.root, env=env, capture_output=True, encoding="utf-8")
        return ", ".join([line for line in done.stderr.split("\n") if line][-2:])

    def review_change(self, progress: Progress) -> Report:
        has_browser = not (self.no_sandbox or self.no_browser)
        return self._review(demo_replies.to_the_change(self._page.read_text(), has_browser=has_browser), progress)

    def review_fix(self, progress: Progress) -> Report:
        self._page.write_text(self._page.read_text().replace(BROKEN, MENDED), newline="\n")
        return self._review(demo_replies.to_the_fix(), progress)

    def copy_of(self, picture: Picture) -> Path | None:
        """Beside the reports, as its path in the store is too long to read."""
        source = self.ws.pictures.path(picture.id)
        return source and shutil.copyfile(source, self.folder / file_name(picture))

    def went_as_told(self, change: Report, fix: Report | None) -> bool:
        is_blocked = change.verdict == "block" and any(f.upheld and f.file == PAGE for f in change.findings)
        is_shown = bool(fix and (fix.level == "demonstrated" or self.no_sandbox or self.no_browser))
        return is_blocked and (not fix or (fix.verdict == "pass" and is_shown))

    def _review(self, replies: demo_replies.Replies, progress: Progress) -> Report:
        self._replies.write_text(json.dumps(replies))
        return review(self.ws, Options(allow=[_REVIEWER], why=PURPOSE, run=self._run), progress)


@contextmanager
def opened() -> Iterator[Demo]:
    """It has a store of its own. Its files stay until the next one, so that the pictures can be looked at."""
    folder = folders.cache_folder() / "demo"
    # The scripted reviewer is a program, and those start in the settings' folder, which a new user lacks.
    folders.settings_file().parent.mkdir(parents=True, exist_ok=True)
    with exclusive(folder.with_suffix(".lock")):
        remove(folder)
        make_shop(folder / "shop")
        (folder / "store").mkdir()
        with Workspace(folder / "shop", state=folder / "store") as ws:
            yield Demo(ws, folder)


def make_shop(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(Message("demo.not-empty", folder=folder))
    folder.mkdir(parents=True, exist_ok=True)
    identity = ("user.name=rebut demo", "user.email=demo@example.invalid", "commit.gpgSign=false")
    git = Git(folder, settings=identity)
    git.run("init", "-q", "-b", "main")
    for version, message in (("before", "A small shop"), ("after", PURPOSE)):
        if version == "after":
            git.run("checkout", "-q", "-b", "discount-codes")
        with resources.as_file(resources.files("rebut.setup") / "demo_shop" / version) as source:
            for template in source.rglob("*.txt"):
                file = folder / template.relative_to(source).with_suffix("")
                file.parent.mkdir(exist_ok=True)
                shutil.copyfile(template, file)
        git.run("add", "--all", "--force")
        git.run("commit", "-q", "-m", message)
