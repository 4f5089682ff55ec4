"""What running the code adds to a review, beside the project's own test command.

    python bench/running.py [NAME ...]                      the projects of tests/support/samples
    python bench/running.py --project DIR COMMAND FILE      an installed project, whose FILE gets a comment

Each turn makes a new edit, and times the project's command, a review without runs and one with them. The first turn
only warms both sides' caches. For Go, `rebut try` is also timed beside `go run`.
"""

import argparse
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

import samples
from gitrepo import GitRepo

REBUT = [sys.executable, "-m", "rebut"]
REVIEW = [*REBUT, "review", "--profile", "probes", "--uncommitted", "--verbose"]


def timed(command, root, env, expected=b""):
    began = time.perf_counter()
    done = subprocess.run(command, cwd=root, env=env, shell=isinstance(command, str), capture_output=True)
    took = time.perf_counter() - began
    if expected not in done.stdout or (done.returncode and not expected):
        sys.exit(f"{command} went wrong:\n{(done.stdout + done.stderr).decode()[-3000:]}")
    return took


def compare(name, root, env, command, edit, turns):
    rows = []
    for turn in range(turns + 1):
        edit(turn + 1)
        own, reading = timed(command, root, env), timed([*REVIEW, "--no-run"], root, env, b"Probes:")
        rows.append((own, timed([*REVIEW, "--run"], root, env, b"test-broke") - reading))
    own, runs = (median(column) for column in zip(*rows[1:], strict=True))
    report(name, own, runs, 1.3 * own + 1, f"  (cold: {rows[0][0]:.1f} and {rows[0][1]:.1f})")


def compare_try(sample, root, env, edit, turns):
    rows, script = [], root / "trial" / "main.go"
    script.parent.mkdir()
    (root / ".git/info/exclude").write_text("trial/\n")
    for turn in range(turns + 1):
        edit(turn + 100)
        script.write_text(f"{sample.script}\nvar _ = {turn}\n")
        rows.append((timed("go run ./trial", root, env), timed([*REBUT, "try", "--uncommitted", script], root, env)))
    own, tried = (median(column) for column in zip(*rows[1:], strict=True))
    report(f"{sample.name}: try", own, tried, 2 * own + 0.5)


def report(name, own, rebut, aim, more=""):
    result = "met" if rebut <= aim else "MISSED"
    print(f"{name:24} own {own:6.2f} s  rebut {rebut:6.2f} s  aim {aim:6.2f} s  {result}{more}", flush=True)


def of_sample(sample, folder, turns):
    (home := folder / "home").mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "REBUT_HOME": str(home / "rebut"), "LANG": "C.UTF-8"}
    outer = dict(os.environ)
    os.environ.clear()
    os.environ.update(env)
    try:
        repo = GitRepo.create(folder / "project")
        repo.commit(samples.POLICY | sample.files)
        env |= {name: str(value) for name, value in sample.install(repo.root, home).items()}
        repo.commit()
    finally:
        os.environ.clear()
        os.environ.update(outer)
    env |= {name: outer[name] for name in ("PYTHONPATH",) if name in outer}
    file, (_, old, new) = repo.root / sample.sound.file, sample.sound
    text = file.read_text()

    def edit(number):
        file.write_text(text.replace(old, str(number).join(new.rsplit("0", 1))))

    compare(sample.name, repo.root, env, sample.command, edit, turns)
    if sample.language == "go":
        compare_try(sample, repo.root, env, edit, turns)


def of_project(root, command, path, turns):
    file, sign = Path(root, path), "#" if path.endswith(".py") else "//"
    data = file.read_bytes()
    try:
        edit = lambda n: file.write_bytes(data + f"\n{sign} {time.time_ns()}\n".encode())  # noqa: E731
        compare(Path(root).name, root, dict(os.environ), command, edit, turns)
    finally:
        file.write_bytes(data)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--project", nargs=3, metavar=("DIR", "COMMAND", "FILE"))
    parser.add_argument("--turns", type=int, default=3)
    given = parser.parse_args()
    if given.project:
        of_project(*given.project, given.turns)
        return
    modules = (import_module(f"samples.{module.name}") for module in pkgutil.iter_modules(samples.__path__))
    for sample in (sample for module in modules for sample in module.SAMPLES):
        if sample.is_installed and any(name in sample.name for name in given.names or [""]):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                of_sample(sample, Path(folder), given.turns)


if __name__ == "__main__":
    main()
