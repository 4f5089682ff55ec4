import pytest


@pytest.mark.parametrize(
    ("path", "code", "severity"),
    [
        ("a.py", "breakpoint()", "P2"),
        ("a.py", "import pdb; pdb.set_trace()", "P2"),
        ("a.py", "print(f'DEBUG: {id}')", "P3"),
        ("a.js", "  debugger;", "P2"),
        ("a.rs", "let x = dbg!(y);", "P3"),
        ("a.py", "print('Here are the results')", None),
        ("a.py", "HELP = 'call breakpoint()'  # or pdb.set_trace()", None),
        ("a.py", "import sys\nif sys.flags.debug:\n    breakpoint()", None),
        ("a.js", "// debugger;", None),
    ],
)
def test_a_new_line(found, path, code, severity):
    assert found({}, {path: code}) == [f"debug-left {severity} {path}:1"] * bool(severity)


@pytest.mark.parametrize(("old", "expected"), [("x = 1\n", ["debug-left P3 p/a.py:2"]), ("print(1)\n", [])])
def test_a_value_printed_by_a_module_that_never_printed(found, old, expected):
    assert found({"p/__init__.py": "", "p/a.py": old}, {"p/a.py": f"{old}print(id)\n"}) == expected


def test_a_line_that_moves_to_another_file(found):
    assert found({"a.py": "x = 1\nbreakpoint()\n", "b.py": ""}, {"a.py": "x = 1\n", "b.py": "breakpoint()\n"}) == []
