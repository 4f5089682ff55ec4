"""Real git repositories for tests, in a scrubbed environment."""

import re
import subprocess
import textwrap
from pathlib import Path


class GitRepo:
    def __init__(self, root: Path):
        self.root = root

    @classmethod
    def create(cls, root: Path):
        root.mkdir(parents=True)
        repo = cls(root)
        # Without the sample hooks, which are most of the files of a new repository.
        repo.git("init", "-q", "-b", "main", "--template=")
        for folder in ("hooks", "info"):
            (root / ".git" / folder).mkdir()
        (root / ".git/info/exclude").touch()
        return repo

    def git(self, *args):
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            path.write_bytes(text)
        return self

    def commit(self, files=None, message="Work"):
        self.write(files or {})
        self.git("add", "-A")
        said = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message)
        return re.search(r" ([0-9a-f]{40,})\]", said)[1]

    def tree(self, rev="HEAD"):
        return self.git("rev-parse", f"{rev}^{{tree}}")
