"""A seeded walk through what users do, with a simple oracle for the gate.

Every edit that bears behaviour writes a word that exists nowhere else, such as `ok7` or `bug8`. The oracle reads those
words from the files, the true base and the reviewer's requests, and knows nothing of rebut's records.
Layout and plain comments write no word, and straight after a pass they have to leave the gate open.
"""

import random
import re
import subprocess
from collections import Counter

from cli import Rebut, configure
from gitrepo import GitRepo
from scripted import Stream, finding, says

WORD = re.compile(r"\b(?:ok|bug)\d+\b")
FORMS = {
    ".py": "def f{n}():\n    return '{word}'\n\n\n",
    "_pb2.py": "# Generated.\nF{n} = '{word}'\n\n\n",
    ".yml": "k{n}: '{word}'\n\n\n",
    ".lock": '[[package]]\nname = "{word}"\nversion = "1"\n\n\n',
    ".cmd": "echo {word}\0\n\n\n",
}
ACTIONS = {
    "add": 14,
    "add_bug": 4,
    "fix": 5,
    "remove": 3,
    "comment": 2,
    "format": 3,
    "directive": 1,
    "tidy_after_a_pass": 3,
    "rename": 2,
    "discard": 1,
    "hide": 1,
    "commit": 14,
    "amend": 1,
    "branch": 4,
    "switch": 5,
    "rename_branch": 1,
    "merge": 5,
    "rebase": 3,
    "push": 4,
    "review": 15,
    "waive": 4,
    "decide": 1,
}
READING = ("grep", "log", "merge-base", "symbolic-ref", "for-each-ref")
REVIEWS = [*[()] * 8, ("--uncommitted",), ("--staged",), ("--new",), ("--retry",), ("--no-verify",)]
REVIEWS += [("--profile", "trivial"), ("--profile", "docs"), ("--profile", "probes")]


class Walk:
    """REBUT_HOME has to be empty."""

    def __init__(self, folder, model, seed):
        self.random, self.repo = random.Random(seed), GitRepo.create(folder / "project")
        self.rebut, self.log, self.counts, self.number = Rebut(self.repo.root), [], Counter(), 0
        self.added, self.removed, self.raised, self.waived, self.last = set(), set(), set(), set(), None
        self.deferred = set()
        model.review, model.verify, model.requests = self._review, self._verify, []
        configure({"main": model.settings("openai")}, fallback=False)
        self.rebut("allow", "main")
        self.first = self.repo.commit({f"m{n}.py": self._block(".py") + self._block(".py") for n in range(3)})
        self.remote = self.random.random() < 0.6
        if self.remote:
            self.git("init", "-q", "--bare", folder / "remote")
            self.git("remote", "add", "origin", folder / "remote")
            self.git("push", "-q", "-u", "origin", "main")
        assert self.rebut("gate").code == 0

    def step(self):
        (action,) = self.random.choices(list(ACTIONS), list(ACTIONS.values()))
        self.log.append(action)
        getattr(self, action)()
        self.counts["steps"] += 1
        # Asking the gate takes most of the time.
        if action == "review" or self.random.random() < 0.25:
            self.check()

    def check(self):
        due, gate = self.due(), self.rebut("gate")
        assert gate.code != 2, (gate.err, self.log)
        assert gate.code != 0 or not due, f"A false pass over {due}: {gate.out} {self.log}"
        self.counts["open" if gate.code == 0 else "shut" if due else "shut needlessly"] += 1

    def due(self):
        """The words for which the gate has to be shut."""
        on_main = self.git("symbolic-ref", "--short", "HEAD") == "main"
        start = "origin/main" if self.remote else self.first if on_main else "main"
        base = set(WORD.findall(self.git("grep", "-ah", "", self.git("merge-base", start, "HEAD"))))
        here = {word for file in self._files() for word in WORD.findall(file.read_text())}
        # A defect that the base has too may be deferred.
        standing = (here & self.raised) - (base & self.deferred)
        return ((here - base - self.added) | (base - here - self.removed) | standing) - self.waived

    def git(self, *args):
        """What fails, such as a merge with conflicts, is left undone."""
        self.log += [" ".join(map(str, args))] * (args[0] not in READING)
        done = subprocess.run(["git", *map(str, args)], cwd=self.repo.root, capture_output=True, text=True)
        if done.returncode and args[0] in ("merge", "rebase") and "--abort" not in args:
            self.git(args[0], "--abort")
        return done.stdout.strip()

    def add(self, kind="ok"):
        files = self._files()
        if kind == "bug" or self.random.random() < 0.75:
            files = [file for file in files if re.fullmatch(r"m\d+\.py", file.name)]
        if not files or self.random.random() < 0.2:
            ending = self.random.choices(list(FORMS), [8, 2, 2, 2, 1])[0] if kind == "ok" else ".py"
            files = [self.repo.root / f"m{self._next()}{ending}"]
            files[0].touch()
        file = self.random.choice(files)
        blocks = self._blocks(file)
        blocks.insert(self.random.randint(0, len(blocks)), self._block(re.sub(r"^m\d+", "", file.name), kind))
        self._write(file, "".join(blocks))

    def add_bug(self):
        self.add("bug")

    def fix(self):
        for file in self._files():
            if "bug" in (text := file.read_text()):
                self._write(file, re.sub(r"bug\d+", lambda _: f"ok{self._next()}", text))

    def remove(self):
        for file in self._one_file():
            blocks = self._blocks(file)
            blocks.pop(self.random.randrange(len(blocks)))
            self._write(file, "".join(blocks))

    def comment(self):
        for file in self._one_file("m*.py"):
            self._write(file, f"# A note.\n\n{file.read_text()}")

    def directive(self):
        for file in self._one_file("m*.py"):
            self._write(file, f"# acme: ok{self._next()}\n\n\n{file.read_text()}")

    def tidy_after_a_pass(self):
        self.log.append(())
        self.staged, self.last = False, self.rebut.review()
        if self.last["verdict"] == "pass" and self.rebut("gate").code == 0:
            self.comment()
            self.format()
            gate = self.rebut("gate")
            assert gate.code == 0, f"A needless review: {gate.out} {self.log}"
            self.counts["carried"] += 1
            self.check()

    def format(self):
        for file in self.repo.root.glob("m*.py"):
            text = file.read_text().translate(str.maketrans("'\"", "\"'"))
            wrapped = re.sub(r"return (\S+)\n(?=\n)", r"return (\n        \1\n    )\n", text)
            self._write(file, self.random.choice([text, wrapped]))

    def rename(self):
        for file in self._one_file():
            file.rename(file.with_name(re.sub(r"^m\d+", f"m{self._next()}", file.name)))

    def discard(self):
        self.git("checkout", "-q", self.random.choice(["HEAD", "main"]), "--", ".")

    def hide(self):
        for file in self._one_file():
            self.git("update-index", "--assume-unchanged", file.name)
            self._write(file, file.read_text() + self._block(re.sub(r"^m\d+", "", file.name)))
            assert self.rebut("gate").code != 0, self.log
            self.git("update-index", "--no-assume-unchanged", file.name)

    def commit(self, *options):
        self.git("add", "-A")
        self.git("commit", "-qm", f"Step {len(self.log)}", *options)

    def amend(self):
        if self.git("rev-parse", "HEAD") != self.first:
            self.commit("--amend")

    def branch(self):
        self.git("checkout", "-q", "-b", f"b{self._next()}")

    def switch(self):
        self.commit()
        self.git("checkout", "-q", self._a_branch())

    def rename_branch(self):
        if self.git("symbolic-ref", "--short", "HEAD") != "main":
            self.git("branch", "-m", f"b{self._next()}")

    def merge(self):
        self.commit()
        self.git("merge", "-q", "--no-edit", self.random.choice(["--ff", "--no-ff"]), self._a_branch())

    def rebase(self):
        self.commit()
        self.git("rebase", "-q", "main")

    def push(self):
        if self.remote:
            self.git("push", "-q", "-f", "-u", "origin", "HEAD")

    def review(self):
        self.log.append(options := self.random.choice(REVIEWS))
        self.staged = "--staged" in options
        self.last = self.rebut.review(*options)

    def waive(self):
        """Only what the last report says of the files as they are."""
        report = self.last and self.rebut("show", "--format", "json").json
        for found in report["findings"] if report else []:
            if found["status"] == "confirmed" and self.rebut("waive", found["id"], "--why", "Accepted.").code != 2:
                self.waived |= set(WORD.findall(found["quote"]))
        for entry in report["coverage"] if report and report["target"]["evidence"] != "stale" else []:
            if entry["status"] == "failed" and self.rebut("waive", entry["path"], "--why", "Accepted.").code != 2:
                file = self.repo.root / entry["path"]
                self.waived |= set(WORD.findall(file.read_text() if file.exists() else ""))

    def decide(self):
        self.rebut("decide", self.random.choice(["continue", "accept"]))

    def _review(self, request):
        if self.random.random() < 0.03:
            return Stream(status=400)
        diff, findings = request["prompt"], []
        self.removed |= set(WORD.findall("\n".join(re.findall(r"(?m)^-.*", diff))))
        # Of a binary file that is deleted, the name is all there is to show.
        for name in re.findall(r"(?m)^diff --git a/(\S+\.cmd) .*\ndeleted file", diff):
            self.removed |= set(WORD.findall(self.git("log", "--all", "--patch", "--text", "--", name)))
        for file, text in re.findall(r"(?ms)^\+\+\+ b/(\S+)$(.*?)(?=^diff --git|\Z)", diff):
            for line in re.findall(r"(?m)^\+(.*)", text):
                self.added |= set(words := WORD.findall(line))
                # It overlooks some, and then only its memory of them can keep the gate shut.
                if "bug" in line and self.random.random() < (0.2 if words[0] in self.raised else 0.9):
                    self.raised.add(words[0])
                    findings.append(finding(line.strip(), file, "This function returns the wrong word"))
        return says(*findings)

    def _verify(self, request):
        rulings = []
        for case in request["findings"]:
            (word,) = WORD.findall(case["quote"])
            there = self.git("grep", "-aw", "--cached" if self.staged else "--untracked", word)
            status = "confirmed" if there else "fixed"
            lazy = self.random.choice([{"status": "rejected"}, {"status": "deferred"}, {"severity": "P3"}, *[{}] * 17])
            evidence = [{"file": case["file"], "line": case["line"], "quote": case["quote"]}]
            ruling = {
                "id": case["id"],
                "status": status,
                "reason": "I read it.",
                "fix": "Mend it.",
                "evidence": evidence,
            }
            rulings.append(ruling | lazy)
            self.deferred |= {word} if lazy.get("status") == "deferred" else set()
        return {"rulings": rulings, "complete": True}

    def _next(self):
        self.number += 1
        return self.number + 2

    def _block(self, ending, kind="ok"):
        return FORMS[ending].format(n=(n := self._next()), word=f"{kind}{n}")

    def _blocks(self, file):
        return re.findall(r"(?s).+?\n\n\n", file.read_text())

    def _write(self, file, text):
        self.log.append(f"{file.name}: {' '.join(WORD.findall(text))}")
        file.write_text(text) if text else file.unlink()

    def _files(self):
        return sorted(self.repo.root.glob("m*"))

    def _one_file(self, pattern="m*"):
        files = sorted(self.repo.root.glob(pattern))
        return self.random.sample(files, min(1, len(files)))

    def _a_branch(self):
        return self.random.choice(
            ["main", *self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()]
        )
