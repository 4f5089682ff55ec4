import pytest

PATH = "tests/test_a.py"
TOP = "import pytest\nfrom a import add\n"
TEST = "def test_add():\n    assert add(1, 2) == 3\n"
BEFORE = {"a.py": "def add(a, b):\n    return a + b\n", PATH: TOP + TEST}


@pytest.mark.parametrize(
    ("code", "title"),
    [
        (f"@pytest.mark.skip\n{TEST}", "is now skipped"),
        (f"@pytest.mark.xfail(reason='later')\n{TEST}", "is now skipped"),
        (f"@pytest.mark.skipif(True, reason='later')\n{TEST}", "is now skipped"),
        (f"pytestmark = pytest.mark.skip\n{TEST}", "is now skipped"),
        (TEST.replace("    assert", "    pytest.skip()\n    assert"), "is now skipped"),
        (TEST.replace("    assert", "    return\n    assert"), "was emptied"),
        ("def test_add():\n    pass\n", "was emptied"),
        ("def test_add():\n    add(1, 2)\n", "no longer asserts anything"),
        ("def test_add():\n    add(1, 2)\n    assert True\n", "no longer asserts anything"),
        (TEST.replace("== 3", "== 3 or True"), "no longer asserts anything"),
        ("", "was deleted"),
    ],
)
def test_weakened(probe, code, title):
    ((name, signal),) = probe(BEFORE, {PATH: TOP + code})
    assert (name, signal.severity) == ("weakened-test", "P2")
    assert str(signal.title).endswith(title)


@pytest.mark.parametrize("keyword", ["", "condition="])
def test_a_conditional_skip_is_optional(found, keyword):
    code = f"{TOP}import sys\n@pytest.mark.skipif({keyword}sys.platform == 'win32', reason='paths')\n{TEST}"
    assert found(BEFORE, {PATH: code}) == [f"weakened-test P3 {PATH}:5"]


def test_a_deleted_file(found):
    assert found(BEFORE, {PATH: None}) == [f"weakened-test P2 {PATH}:3"]


@pytest.mark.parametrize(
    "after",
    [
        {PATH: TOP + TEST.replace("test_add", "test_sum")},
        {PATH: TOP, "tests/test_b.py": TOP + TEST},
        {PATH: None, "a.py": "x = 1\n"},
        {PATH: f"{TOP}def same(a, b):\n    assert a == b\ndef test_add():\n    same(add(1, 2), 3)\n"},
        {PATH: f"{TOP}def test_add():\n    with pytest.raises(TypeError):\n        add(1, None)\n"},
    ],
)
def test_renamed_moved_rewritten_or_gone_with_its_subject(found, after):
    assert found(BEFORE, after) == []
