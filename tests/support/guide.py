"""Follow a page of docs/guides as its reader would, one code block after another."""

import os
import pty
import re
import subprocess
from pathlib import Path

from markdown_it import MarkdownIt

GUIDES = Path(__file__).parents[2] / "docs/guides"


def steps_of(page):
    """Each is a command with the output that the page shows, or None with the text of any other block."""
    for block in (token for token in MarkdownIt().parse(page.read_text("utf-8")) if token.type == "fence"):
        if block.info == "console":
            assert block.content.startswith("$ "), block.content
            yield from (tuple(part.split("\n", 1)) for part in re.split(r"(?m)^\$ ", block.content)[1:])
        elif block.info == "sh":
            yield from ((line, "") for line in block.content.splitlines() if line)
        else:
            yield None, block.content


def assert_shown(shown, printed):
    """Every line of `shown` is a whole line of `printed`, in that order. `…` stands for any text."""
    rest = (line.rstrip() for line in printed.splitlines())
    for line in (line for line in shown.splitlines() if line.strip(" …")):
        pattern = ".*".join(map(re.escape, line.split("…")))
        assert any(re.fullmatch(pattern, one) for one in rest), f"The guide shows\n{line}\nand not so:\n{printed}"


class Guide:
    """Each method takes the page's next step, so a test can neither leave one out nor change their order."""

    def __init__(self, name, cwd):
        self.steps, self.cwd = list(steps_of(GUIDES / f"{name}.md")), cwd

    def command(self, start):
        command, shown = self.steps.pop(0)
        assert command and command.startswith(start), f"The guide goes on with {command or shown}"
        return command, shown

    def run(self, start, code=0, *, person=False):
        """A person has a terminal, and an agent has none."""
        command, shown = self.command(start)
        ends = pty.openpty()
        try:
            stdin = ends[1] if person else subprocess.DEVNULL
            done = subprocess.run(
                ["bash", "-c", command], cwd=self.cwd, stdin=stdin, capture_output=True, encoding="utf-8", timeout=600
            )
        finally:
            for end in ends:
                os.close(end)
        printed = done.stdout + done.stderr
        assert done.returncode == code, printed
        assert_shown(shown, printed)
        return printed

    def cannot_run(self, start, reason):
        assert reason and not self.command(start)[1], "Show no output of a command that is not run"

    def block(self):
        command, text = self.steps.pop(0)
        assert command is None, f"The guide goes on with {command}"
        return text

    def shows(self, printed):
        assert_shown(self.block(), printed)
