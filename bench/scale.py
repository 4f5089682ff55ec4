"""The gate's cost in a large repository, how a review grows with the changed lines and files, and what round 2 sends.

    python bench/scale.py ENV [gate] [findings] [lines] [files] [rounds] [--runs 3]

ENV is a virtual environment with an ordinary install of rebut. The changed code is the standard library's: the base
lacks every third function of a module, and the change puts it back. The other files are small Python modules.
"""

import argparse
import ast
import builtins
import random
import sysconfig
import tempfile
import textwrap
import time
from pathlib import Path

from measuring import Endpoint, commit, empty_home, git, load, medians, megabytes, rebut_home, seconds

FILLER = '''"""Rows of kind {n}."""

from app.part{part} import rows{previous}


def total_{n}(rows, limit=10):
    """Add up the first rows."""
    total = rows{previous}.START
    for row in rows[:limit]:
        if row["kind"] == {n}:
            total += row["amount"]
    return total


START = {n}
'''


def modules(lines):
    """Name, old text and new text, until so many lines differ."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    for file in random.Random(0).sample(files, len(files)):
        rows = file.read_text(encoding="utf-8").splitlines(keepends=True)
        nodes = [node for node in ast.walk(ast.parse("".join(rows))) if isinstance(node, ast.Module | ast.ClassDef)]
        functions = [each for node in nodes for each in node.body[1:] if isinstance(each, ast.FunctionDef)]
        gone = set()
        for function in [each for each in functions if not each.decorator_list][::3]:
            if len(gone) < lines:
                gone.update(range(function.lineno - 1, function.end_lineno))
        yield file.name, "".join(row for n, row in enumerate(rows) if n not in gone), "".join(rows)
        if (lines := lines - len(gone)) <= 0:
            return


def functions(lines):
    """Texts of about so many lines, each of whole functions that use nothing but their arguments and built-ins."""
    text = ""
    for file in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        rows = file.read_text(encoding="utf-8").splitlines(keepends=True)
        for node in ast.walk(ast.parse("".join(rows))):
            if isinstance(node, ast.FunctionDef) and 3 < node.end_lineno - node.lineno < 12 and _stands_alone(node):
                text += textwrap.dedent("".join(rows[node.lineno - 1 : node.end_lineno])) + "\n\n"
            if text.count("\n") >= lines - 3:
                yield text
                text = ""


def _stands_alone(function):
    nodes = list(ast.walk(function))
    if len(function.body) < 3 or any(isinstance(node, ast.Name) for node in ast.walk(function.args)):
        return False
    known = {*dir(builtins), *(node.arg for node in nodes if isinstance(node, ast.arg))}
    known |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return all(node.id in known for node in nodes if isinstance(node, ast.Name))


def build(root, files, lines):
    changed = list(modules(lines))
    texts = {f"app/library/{name}": old for name, old, _ in changed}
    texts |= {
        "README.md": "Teh rows.\n",
        "docs/rows.md": "Teh rows.\n",
        "AGENTS.md": "# Rules\n\n- Keep each function short.\n",
    }
    for n in range(files - len(texts)):
        name = f"rows{n}" if n % 100 else "__init__"
        texts[f"app/part{n // 100}/{name}.py"] = FILLER.format(n=n, part=n // 100, previous=n - 1) * (n % 100 > 1)
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    git(root, "init", "-qb", "main")
    commit(root, "Base")
    git(root, "gc", "-q")
    git(root, "checkout", "-qb", "work")
    for name, _, new in changed:
        (root / "app/library" / name).write_text(new, encoding="utf-8")
    # git reads a file again for as long as it is no older than the index.
    time.sleep(1.1)
    git(root, "status")
    return root


def gate(args, folder, endpoint):
    root, rebut = build(folder / "gate", 5_000, 200), args.env / "bin/rebut"
    passed, unreviewed = rebut_home(folder, endpoint), rebut_home(folder, endpoint)
    seconds([rebut, "review", "--no-run", "--allow", "main"], root, passed)
    commands = {
        "python -c pass": ([args.env / "bin/python", "-c", "pass"], root, empty_home(folder)),
        "git status": (["git", "status"], root, empty_home(folder)),
        "rebut gate, passed": ([rebut, "gate"], root, passed),
        "rebut gate, not reviewed": ([rebut, "gate"], root, unreviewed, (3,)),
    }
    turns = [[seconds(*command) for command in commands.values()] for _ in range(args.runs * 15)]
    carried = first_carries(args, root, passed)
    times = [medians(runs) for runs in zip(*turns, strict=True)]
    aim = [6 * python + status for python, status in zip(*times[:2], strict=True)]
    for name, (wall, cpu) in zip([*commands, "aim: 6 times the first, plus the second"], [*times, aim], strict=True):
        print(f"{name}: {wall * 1000:.0f} ms, CPU {cpu * 1000:.0f} ms")
    for name, (wall, cpu) in carried.items():
        print(f"rebut gate, {name}: {wall * 1000:.0f} ms, CPU {cpu * 1000:.0f} ms")
    print(f"Aim for a first carry: twice the first of these. {load()}")


def first_carries(args, root, home):
    """Each edit is a new one, so that no stored carry answers."""
    module, readme = min((root / "app/library").glob("*.py")), root / "README.md"
    page = root / "docs/rows.md"
    texts = {file: file.read_text(encoding="utf-8") for file in (module, readme, page)}
    edits = {"passed": [], "carried over layout": [module], "over a typo": [readme], "over both": [module, readme]}
    edits["over a typo in docs/"] = [page]
    runs = {name: [] for name in edits}
    for n in range(1, args.runs * 5 + 1):
        for name, files in edits.items():
            for file, text in texts.items():
                edited = text + "\n" * n if file == module else text.replace("Teh", f"The {n}")
                file.write_text(edited if file in files else text, encoding="utf-8")
            runs[name].append(seconds([args.env / "bin/rebut", "gate"], root, home))
    return {name: medians(times) for name, times in runs.items()}


def open_findings(args, folder, endpoint):
    """200 confirmed P1s, each in a file of its own. The usual time is that of a store without them."""
    root, rebut = build(folder / "findings", 5_000, 200), args.env / "bin/rebut"
    files = sorted(root.glob("app/part*/rows*[2-9].py"))[::15][:200]
    old, new = {file: file.read_text(encoding="utf-8") for file in files}, {}
    found, chance = [], random.Random(0)
    words = sorted({word for word in Path(ast.__file__).read_text(encoding="utf-8").split() if word.isalpha()})
    for n, file in enumerate(files):
        quote, path = f"for row in rows[: limit - {n + 1}]:", file.relative_to(root).as_posix()
        new[file] = old[file].replace("for row in rows[:limit]:", quote)
        said = {"title": " ".join(chance.sample(words, 8)), "description": " ".join(chance.sample(words, 50))}
        found.append(said | {"severity": "P1", "confidence": 9, "file": path, "quote": quote})
    home, usual = rebut_home(folder, endpoint), rebut_home(folder, endpoint)
    _write(new)
    endpoint.findings = found
    seconds([rebut, "review", "--no-run", "--allow", "main"], root, home, (1,))
    endpoint.findings = []
    trees = {
        "on the tree that was blocked": new,
        "after one is mended": new | {files[0]: old[files[0]]},
        "after an edit in each file": {file: f"{text}END = 1\n" for file, text in new.items()},
        "on work that has none of them": old,
    }
    for name, texts in trees.items():
        _write(texts)
        time.sleep(1.1)
        git(root, "status")
        turns = [[seconds([rebut, "gate"], root, env, (1, 3)) for env in (home, usual)] for _ in range(args.runs * 3)]
        (wall, cpu), (usual_wall, usual_cpu) = (medians(runs) for runs in zip(*turns, strict=True))
        ratios = f"{wall / usual_wall:.1f} and {cpu / usual_cpu:.1f} times the usual"
        print(f"200 open findings, {name}: {wall * 1000:.0f} ms, CPU {cpu * 1000:.0f} ms; {ratios}")
    print(f"Aim: three times. {load()}")


def rounds(args, folder, endpoint):
    """A P1 in one of 20 changed files, and its fix. Both rounds ask a reviewer and a verifier."""
    for lines in (40, 80):
        root = build(folder / f"rounds-{lines}", 100, 1)
        git(root, "checkout", "-q", ".")
        files = [root / f"app/library/part{n}.py" for n in range(20)]
        texts = dict(zip(files, functions(lines), strict=False))
        _write(texts)
        git(root, "add", "-N", ".")
        wrong, right = "    return rows[: limit - 1]", "    return rows[:limit]"
        path, texts[files[0]] = files[0].relative_to(root).as_posix(), f"{texts[files[0]]}def head(rows, limit):\n"
        said = {"title": "The last row is dropped", "description": "With limit 3, `head` returns two rows."}
        endpoint.findings = [said | {"severity": "P1", "confidence": 9, "file": path, "quote": wrong}]
        home, sent = rebut_home(folder, endpoint), []
        for line, code in ((wrong, 1), (right, 0)):
            _write(texts | {files[0]: f"{texts[files[0]]}{line}\n"})
            endpoint.bodies.clear()
            seconds([args.env / "bin/rebut", "review", "--no-run", "--allow", "main"], root, home, (code,))
            sent.append(sum(map(len, endpoint.bodies)))
            endpoint.findings, endpoint.fix = [], {"file": path, "quote": right}
        endpoint.fix, change = None, git(root, "diff", "--shortstat", "main").decode().strip()
        print(f"{change}: {sent[0]:,} bytes, then {sent[1]:,}, which is {sent[1] / sent[0]:.0%} (aim: 15%)")


def _write(texts):
    for file, text in texts.items():
        file.write_text(text, encoding="utf-8")


def growth(args, folder, endpoint, *sizes):
    roots = [build(folder / f"{files}-{lines}", files, lines) for files, lines in sizes]
    command = [args.env / "bin/rebut", "review", "--no-run", "--allow", "main"]

    def measured(how, root):
        return how(command, root, rebut_home(folder, endpoint), (0, 1, 3))

    turns = [[measured(seconds, root) for root in roots] for _ in range(args.runs)]
    times = [medians(runs) for runs in zip(*turns, strict=True)]
    for (files, _), root, (wall, cpu) in zip(sizes, roots, times, strict=True):
        change = git(root, "diff", "--shortstat").decode().strip()
        print(f"{files:,} files; {change}: {wall:.2f} s, CPU {cpu:.2f} s, {measured(megabytes, root):.0f} MB")
    print(f"{times[1][0] / times[0][0]:.1f} times the time (aim: 10, and under 500 MB); {load()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("env", type=lambda name: Path(name).resolve())
    parser.add_argument("parts", nargs="*", default=["gate", "findings", "lines", "files", "rounds"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        setting = arguments, Path(temporary), Endpoint()
        if "gate" in arguments.parts:
            gate(*setting)
        if "findings" in arguments.parts:
            open_findings(*setting)
        if "lines" in arguments.parts:
            growth(*setting, (500, 2_500), (500, 25_000))
        if "files" in arguments.parts:
            growth(*setting, (5_000, 200), (50_000, 200))
        if "rounds" in arguments.parts:
            rounds(*setting)
