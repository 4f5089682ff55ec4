import pytest


def saving(handler, name="save"):
    return f"def {name}(db):\n    try:\n        db.commit()\n    {handler}\n"


PLAIN = "def save(db):\n    db.commit()\n"
DROPS = "except Exception:\n        pass"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (PLAIN, saving(DROPS), ["P2"]),
        (PLAIN, saving("except:\n        return []"), ["P2"]),
        (PLAIN, "import contextlib\ndef save(db):\n    with contextlib.suppress(Exception):\n        db.x()\n", ["P2"]),
        (saving("except OSError:\n        pass"), saving(DROPS), ["P2"]),
        (saving("except OSError:\n        raise"), saving("except OSError:\n        pass"), ["P3"]),
        (PLAIN, saving("except OSError:\n        pass"), [None]),
        (PLAIN, saving(DROPS + "  # the next save tries again"), [None]),
        (PLAIN, saving("except Exception as error:\n        print(error)"), []),
        (saving(DROPS), saving(DROPS).replace("commit", "flush"), []),
        (saving(DROPS), saving(DROPS, "store"), []),
        (saving(DROPS), saving(DROPS, "store").replace("    ", "  "), []),
    ],
)
def test_python(probe, before, after, expected):
    assert [signal.severity for _, signal in probe({"a.py": before}, {"a.py": after})] == expected


@pytest.mark.parametrize(("body", "expected"), [("\n", ["swallowed-error P3 a.ts:3"]), ("/* optional */", [])])
def test_an_empty_catch(found, body, expected):
    assert found({"a.ts": "save();\n"}, {"a.ts": f"try {{\n  save();\n}} catch (e) {{{body}}}\n"}) == expected
