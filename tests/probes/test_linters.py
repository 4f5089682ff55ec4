BEFORE = {
    "pyproject.toml": '[tool.ruff]\nexclude = ["*"]\n[tool.ty.rules]\nall = "ignore"\n',
    "src/app/__init__.py": "",
    "src/app/size.py": "def size(n: int) -> int:\n    return n\n",
    "src/app/a.py": "from app.size import size\nsize(None)\n",
}
AFTER = {"src/app/a.py": "from app.size import size\n\nsize(None)\nsize('hush')\ndef f(x=[]):\n    return x\n"}


def test_only_new_diagnostics_are_hints_whatever_the_repository_configures(probe):
    signals = probe(BEFORE, AFTER, hints=True)
    assert [(signal.title, signal.line, signal.severity) for _, signal in signals] == [
        ("ty invalid-argument-type", 4, None),
        ("ruff B006", 5, None),
    ]
    assert "hush" not in repr(signals)


def test_they_do_not_run_when_no_model_reads_them(probe):
    assert probe(BEFORE, AFTER) == []


def test_the_reviewer_reads_them(rebut, branch, model):
    branch.write({"more.py": "def f(x=[]):\n    return x\n"})
    assert rebut.review()["findings"] == []
    assert "more.py:1: ruff B006" in model.asked("review")[0]["prompt"]
