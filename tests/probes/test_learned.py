import pytest

from rebut.probes.ast_rules import RuleError, parse_rules

FILE = ".rebut/rules/get.yml"
RULE = "id: get\nlanguage: py\nseverity: error\nmessage: No timeout for $URL.\nrule: {pattern: web.get($URL)}\n"
CODE = "import web\n\nweb.get('a')\n"


def learned(signals):
    return [(s.severity, s.file, s.line) for name, s in signals if name == "learned-rule"]


def test_only_what_the_change_adds_is_reported(probe):
    long = "import web\n\nweb.get(\n    'b'\n    'c'\n)\n"
    before = {FILE: RULE, "old.py": CODE, "moves.py": "import web\nweb.get('m')\nweb.run()\n", "long.py": long}
    after = {
        "old.py": CODE.replace("'a'", ' "a" ') + "web.get('new')  # ast-grep-ignore\nweb.get('twin', 5)\n",
        "moves.py": "import web\nweb.run()\n",
        "moved.py": "import web\n\n\ndef load():\n    return web.get('m')\n",
        "long.py": "# More.\n" + long.replace("'c'", "'d'"),
        "other.js": "web.get('a')\n",
    }
    signals = probe(before, after)
    assert learned(signals) == [("P1", "old.py", 4)]
    assert "No timeout for 'new'." in [signal.title for _, signal in signals]


def test_each_severity_has_its_priority(probe):
    levels = ("error", "warning", "info", "off")
    text = "---\n".join(f"{RULE}files: [{n}.py]\n".replace("error", n) for n in levels).replace(
        "[off.py]", "['off.py']"
    )
    found = learned(probe({FILE: text}, {f"{level}.py": CODE for level in levels}))
    assert found == [("P1", "error.py", 3), (None, "info.py", 3), ("P2", "warning.py", 3)]


@pytest.mark.parametrize("loosened", [None, RULE.replace("error", "hint")])
def test_a_change_cannot_loosen_its_own_rules(rebut, repo, loosened):
    repo.commit({FILE: RULE, "web.py": "get = print\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({FILE: loosened})
    repo.write({"new.py": CODE})
    assert rebut.review("--profile", "probes", "--uncommitted")["verdict"] == "block"


def test_a_broken_file_is_named_until_it_is_mended(rebut, repo, model):
    repo.commit({FILE: RULE.replace("py", "cobol"), "a.py": "A = 1\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"a.py": "A = 2\n"})
    report = rebut.review()
    assert report["verdict"] == "inconclusive" and f"{FILE} were not checked: `language`" in report["reasons"][0]
    repo.write({FILE: RULE})
    assert rebut.review()["verdict"] == "pass"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id: [", "line 1"),
        ("- a", "no `id`"),
        ("id: 2001-13-45", "not valid YAML"),
        ("[" * 2000, "not valid YAML"),
        (f"{RULE}ignore: [a]", "`ignore` is no key"),
        (f"{RULE}files: a", "list of globs"),
        (f"{RULE}files: ['{{a']", "list of globs"),
        (f"{RULE}note: [a]", "`note` has to be text"),
        (f"{RULE}utils: &a {{b: *a}}", "alias"),
        (f"{RULE}utils: [a]", "ast-grep refuses"),
        (f"{RULE}utils: {{a: {{kind: call, has: {{inside: {{matches: a}}}}}}}}", "refers to itself"),
        (RULE.replace("error", "fatal"), "`severity`"),
        (RULE.replace("pattern: web.get($URL)", "kind: nothing"), "`nothing`"),
    ],
    ids=range(13),
)
def test_a_broken_rule_says_why(text, words):
    with pytest.raises(RuleError) as raised:
        parse_rules(text)
    assert words in str(raised.value.text) and "backtrace" not in str(raised.value.text)


def test_globs_are_read_as_ast_grep_reads_them():
    globs = (
        "files: ['./src/**/*.{ts,tsx}', 'lib/*.ts', {glob: 'A[!x].ts', caseInsensitive: true}]\nignores: ['**/old/**']"
    )
    (rule,) = parse_rules(RULE.replace("py", "ts") + globs)
    inside = ["src/a.ts", "src/b/c.tsx", "lib/deep/a.ts", "ab.ts"]
    assert list(filter(rule.covers, [*inside, "x/src/a.ts", "src/old/a.ts", "src/a.js", "ax.ts"])) == inside


def test_without_rules_the_probe_is_not_loaded(rebut, branch):
    branch.write({"new.py": "A = 1\n"})
    started = rebut.start("review", "--profile", "probes", python=("-X", "importtime"))
    loaded = started.communicate()[1]
    assert "rebut.probes.static" in loaded and "rebut.probes.ast_rules" not in loaded
