import pytest

CI = ".github/workflows/ci.yml"
STEPS = """jobs:
  check:
    steps:
      - run: pip install ruff pytest
      - name: Lint
        run: ruff check .
      - name: Test
        run: pytest --cov-fail-under=90
      - uses: codecov/codecov-action@v4
"""
TOLERANT = "\n        continue-on-error: true"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("name: Test", "name: Test" + TOLERANT, 8),
        ("  check:", "  check:\n    if: false", 3),
        ("ruff check .", "ruff check . || true", 6),
        ("=90", '=90 || echo "tests failed"', 8),
        ("ruff check .", "pip install ruff && ruff check . || true", 6),
        ("run: ruff check .", 'run: echo "off; ruff check ."\n      - run: pytest || echo x && exit 1', None),
        ("=90", '=90 || echo "failed=1" >> "$GITHUB_ENV"', None),
        ("run: pytest", "run: rm .coverage || true; pytest", None),
        ("run: ruff", "# run: ruff", 6),
        ("=90", "=60", 8),
        ("=90", "=95", None),
        ("ruff check .", "flake8", None),
        ("@v4", "@v4" + TOLERANT, None),
        ("@v4", "@v4\n      - run: pylint ." + TOLERANT, None),
    ],
)
def test_a_workflow(found, old, new, line):
    assert found({CI: STEPS}, {CI: STEPS.replace(old, new)}) == [f"check-disabled P2 {CI}:{line}"] * bool(line)


@pytest.mark.parametrize(
    ("path", "stays", "goes"),
    [
        (CI, "jobs:\n  all:\n    needs:\n      - mypy\n  mypy:\n    steps:\n", "      - run: mypy .\n"),
        (CI, "jobs:\n", "  mypy:\n    steps:\n      - run: ./types.sh\n"),
        ("Makefile", ".PHONY: mypy\nall: mypy\nmypy:\n", "\tmypy .\n"),
        ("tox.ini", "[testenv:mypy]\n", "commands = mypy .\n"),
    ],
)
def test_a_job_that_is_named_after_its_checker(probe, path, stays, goes):
    assert [signal.severity for _, signal in probe({path: stays + goes}, {path: stays})] == ["P2"]


def test_a_deleted_workflow(found):
    assert found({CI: STEPS}, {CI: None}) == [f"check-disabled P2 {CI}:6", f"check-disabled P2 {CI}:8"]


def test_checks_that_move_to_another_file(found):
    assert found({CI: STEPS}, {CI: None, "Makefile": "check:\n\truff check\n\tpytest\n"}) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "severity"),
    [
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\nstrict = false\n", "P2"),
        ("a.py", "x = 1\n", "# mypy: ignore-errors\nx = 1\n", "P3"),
        ("a.py", "x = 1\n", "x = 1  # type: ignore\n", None),
    ],
)
def test_settings_and_comments(probe, path, before, after, severity):
    assert [signal.severity for _, signal in probe({path: before}, {path: after})] == [severity]
