"""No edit that changes a syntax tree, a string or a directive is harmless.

Programs are made as lists of tokens and as trees, and only then written out. So the oracle needs no parser: two
programs mean the same exactly when they were made from the same list or tree.
"""

import ast
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rebut.gate.harmless import same_meaning

# Tokens are parted by spaces. `~` is where a line may be wrapped, `,?` is a comma that may be left out, and `_` is a
# space in a string.
PROGRAMS = {
    ".py": [
        "def total ( ~ rows , ~ limit = 10 ,? ) :",
        "\t names = [ ~ 'a_b' , ~ 'c' ,? ]",
        "\t if rows and limit > 1 :",
        "\t \t return send ( ~ names [ 0 ] , ~ { 'k' : True ,? } ,? )",
        "\t return limit + 2",
    ],
    ".js": [
        "function total ( ~ rows , ~ limit = 10 ,? ) {",
        "const names = [ ~ 'a_b' , ~ 'c' ,? ] ;?",
        "if ( rows && ~ limit > 1 ) {",
        "return send ( ~ names [ 0 ] , ~ { k : true ,? } , `x_y` ,? ) ;?",
        "}",
        "return limit + 2 ;?",
        "}",
    ],
    ".ts": [
        "export function total ( ~ rows : Row [ ] , ~ limit : number ,? ) : number {",
        "const names : string [ ] = [ ~ 'a_b' , ~ 'c' ,? ] ;?",
        "send ( ~ rows ?. length , ~ names ,? ) ;?",
        "return limit + 2 ;?",
        "}",
    ],
    ".go": [
        "package shop",
        "func total ( ~ rows [ ] int , ~ limit int ,? ) int {",
        'names := [ ] string { ~ "a_b" , ~ `c_d` ,? }',
        "send ( ~ names [ 0 ] , ~ rows ,? )",
        "return limit + ~ 2",
        "}",
    ],
    ".rs": [
        "fn total ( ~ rows : & Rows , ~ limit : u32 ,? ) -> u32 {",
        'let names = [ ~ "a_b" , ~ "c" ,? ] ;',
        "send ( ~ names [ 0 ] , ~ rows ,? ) ;",
        'println ! ( ~ "{}_x" , ~ limit ) ;',
        "limit + ~ 2",
        "}",
    ],
}
DIRECTIVES = {
    ".py": ["noqa", "noqa: E501", "type: ignore", "pragma: no cover", "pylint: disable=all", "nosec"],
    ".js": ["eslint-disable-next-line", "@ts-ignore", "prettier-ignore", "istanbul ignore next", "c8 ignore start"],
    ".ts": ["@ts-expect-error it is a test", "biome-ignore lint: why", "deno-lint-ignore no-var"],
    ".go": ["nolint:errcheck", "+build linux", "#nosec G101", "lint:ignore SA1019 old"],
    ".rs": ["rustfmt-skip", "grcov-excl-line", "SAFETY: it is checked", "cspell:disable"],
}
UNKNOWN = [
    "acme: off",
    "acme-skip",
    "acme ignore",
    "@acme",
    "ACME_KEEP",
    "acme(level=2)",
    "acme=1",
    "noacme",
    "acme[x]",
]
PROSE = ["Adds up the rows.", "`limit` is at most 10, so x = y + 1 holds", "see https://example.org/a#b", "先求和。"]
PROSE += ["TODO(ann): round it", "Fast path: nothing to add up", "the rows are sorted", "---- Totals ----", ""]
OTHERS = ["rows", "other", "1", "1.0", "2", "+", "-", "<", "=", "!", "*", "return", '"a__b"', '"a_b_"', '"A_b"', '""']

suffixes = st.sampled_from(sorted(PROGRAMS))


def is_harmless(suffix, old, new):
    return same_meaning(f"shop/app{suffix}", old.encode(), new.encode())


def written(suffix, lines, chance=None, comments=None):
    """With `chance`, in a random layout. `comments` has those that stand above a line."""
    mark, rows = "#" if suffix == ".py" else "//", []

    def maybe(text, otherwise=""):
        return text if chance and chance.random() < 0.5 else otherwise

    for number, tokens in enumerate(lines):
        row = ""
        for token in tokens:
            if token in ("~", ",?", ";?"):
                row += maybe("\n      " if token == "~" else token[0])
            elif token == "\t":
                row += "    "
            else:
                quoted = maybe(token.replace("'", '"'), token)
                row += (quoted.replace("_", " ") if token[0] in "'\"`" else token) + maybe("  ", " ")
        indent = re.match(" *", row)[0]
        rows += [f"{indent}{mark} {comment}" for comment in (comments or {}).get(number, [])] + [row + maybe("\n")]
    return "\n".join([*rows, ""]).replace("\n", maybe("\r\n", "\n"))


def tokens_of(suffix):
    return [line.split(" ") for line in PROGRAMS[suffix]]


@given(suffixes, st.randoms(use_true_random=True), st.lists(st.sampled_from(PROSE), max_size=3), st.integers(0, 4))
def test_layout_and_plain_comments_are_harmless(suffix, chance, comments, line):
    lines = tokens_of(suffix)
    assert is_harmless(suffix, written(suffix, lines, chance), written(suffix, lines, chance, {line: comments}))


@settings(max_examples=600)
@given(suffixes, st.randoms(use_true_random=True))
def test_no_edit_of_a_token_or_a_string_is_harmless(suffix, chance):
    before, after = tokens_of(suffix), tokens_of(suffix)
    tokens = chance.choice(after)
    places = [n for n, token in enumerate(tokens) if token not in ("~", ",?", ";?", "\t")]
    at, other, new = chance.choice(places), chance.choice(places), chance.choice(OTHERS)
    match chance.choice(["replace", "insert", "delete", "swap", "space", "lines"]):
        case "replace":
            tokens[at] = new
        case "insert":
            tokens.insert(at, new)
        case "delete":
            del tokens[at]
        case "swap":
            tokens[at], tokens[other] = tokens[other], tokens[at]
        case "space":
            tokens[:] = [token.replace("_", "__") for token in tokens]
        case "lines":
            after.insert(chance.randrange(len(after)), after.pop(chance.randrange(len(after))))
    # Python joins an empty string to its neighbour, and in JavaScript 1.0 is 1.
    assume(before != after and (suffix, new) not in ((".py", '""'), (".js", "1.0")))
    assert not is_harmless(suffix, written(suffix, before, chance), written(suffix, after, chance))


@settings(max_examples=300)
@given(suffixes, st.randoms(use_true_random=True))
def test_a_directive_has_to_stay_as_and_where_it_is(suffix, chance):
    lines = tokens_of(suffix)

    def with_directive():
        place, directive = chance.randrange(1, 5), chance.choice([*DIRECTIVES[suffix], *UNKNOWN, None])
        if directive and chance.random() < 0.5:
            rows = written(suffix, lines).split("\n")
            rows[place] += f" {'#' if suffix == '.py' else '//'} {directive}"
            return "\n".join(rows)
        return written(suffix, lines, comments={place: [directive] if directive else []})

    old, new = with_directive(), with_directive()
    assert is_harmless(suffix, old, new) == (old == new)
    assert is_harmless(suffix, old, old.replace(" ( ", "(").replace(" , ", ", "))


LEVELS = {"+": 1, "-": 1, "*": 2, "/": 2}
FRAMES = {".py": "x = {}\n", ".js": "x = {};\n", ".ts": "f({});\n", ".go": "package a\nvar x = {}\n"}
FRAMES[".rs"] = "const X: u8 = {};\n"


@given(suffixes, st.lists(st.sampled_from(sorted(LEVELS)), min_size=2, max_size=4), st.randoms(use_true_random=True))
def test_parentheses_that_group_in_another_way_are_a_change(suffix, operators, chance):
    def tree(first, last):
        if first == last:
            return f"v{first}"
        at = chance.randrange(first, last)
        return tree(first, at), operators[at], tree(at + 1, last)

    def text(node, least=0):
        if isinstance(node, str):
            return node
        level = LEVELS[node[1]]
        inside = f"{text(node[0], level)} {node[1]} {text(node[2], level + 1)}"
        return f"({inside})" if level < least or (suffix in (".py", ".js", ".ts") and chance.random() < 0.3) else inside

    a, b = tree(0, len(operators)), tree(0, len(operators))
    assert is_harmless(suffix, FRAMES[suffix].format(text(a)), FRAMES[suffix].format(text(b))) == (a == b)


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_whatever_is_typed_into_python_is_harmless_only_if_the_tree_stays(chance):
    old = new = written(".py", tokens_of(".py"), chance)
    for _ in range(chance.randint(1, 2)):
        at = chance.randrange(len(new))
        new = (
            new[:at]
            + chance.choice(["", " ", "    ", "\n", "#", ",", "(", "'", "\\"])
            + new[at + chance.randint(0, 4) :]
        )
    if is_harmless(".py", old, new):
        assert ast.dump(ast.parse(old)) == ast.dump(ast.parse(new))


def in_rust(body):
    return f"fn f() {{\n{body}\n}}\n"


def in_go(body):
    return f"package a\nfunc f() {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        (".py", 'def f():\n  """One.\n\n  Two.\n  """\n', 'def f():\n    """One.\n\n    Two.\n    """\n'),
        (".py", "x = u'a' 'b' #noqa\n", 'x = u"a" "b"  # noqa\n'),
        (".js", "f(x => x, {'a': 1.50}, new A)", "f((x) => x, { a: 1.5 }, new A());\n"),
        (".js", "x = a && b || c; y = 'it\\'s'", 'x = (a && b) || c;\ny = "it\'s";\n'),
        (".js", "/** @param {A} a */\nfunction f(a, b) {}", "/** @param {A} a */\nfunction f(\n  a,\n  b,\n) {}"),
        (".tsx", "x = <p a='b'>Hi <b>you</b> all</p>", 'x = (\n<p a="b">\n  Hi{" "}\n  <b>you</b> all\n</p>\n);'),
        (".ts", "type A = 'a' | 'b'; type B = {a: A, b: A}", 'type A =\n| "a"\n| "b";\ntype B = { a: A; b: A };'),
        (".go", 'package a\nimport (\n"os"\n"io"\n)\n', 'package a\n\nimport (\n\t"io"\n\t"os"\n)\n'),
        (".go", in_go("if (a) { b(); c() }"), in_go("if a {\nb()\nc()\n}")),
        (".rs", "use b::{y, x};\nuse a;\n", "use a;\nuse b::{x, y};\n"),
        (".rs", in_rust("match a { 1 => b(|x| x), _ => c }"), in_rust("match a {\n1 => { b(|x| { x }) }\n_ => c,\n}")),
        (".rs", in_rust("vec![a, b]"), in_rust("vec![\na,\nb,\n]")),
        (".java", "class A { int a; }", "// One field.\nclass A {\n  int a;\n}\n"),
        (".json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}\n'),
        (".toml", "a=['x']\n", '# The names.\na = [\n  "x",\n]\n'),
        (".yml", "a:   ['x', 1]\n", '# The names.\na:\n  - "x"\n  - 1\n'),
        (".css", "a>b,c{color:#FFF;margin:.5em}", "a > b,\nc {\n  color: #fff;\n  margin: 0.5em;\n}\n"),
        (".md", "Teh `a` is [hre](x).\n\n```sh\nls\n```\n", "The `b` is\n[here](x).\n\n```sh\nls\n```\n"),
        (".rst", "Teh\n~~~\n\nIs hre.\n", "The\n~~~\n\nIs here.\n"),
    ],
)
def test_what_formatters_do_is_harmless(suffix, old, new):
    assert is_harmless(suffix, old, new)


@pytest.mark.parametrize(
    ("suffix", "text", "old", "new"),
    [
        (".py", 'def f():\n    """Teh sum."""\n', "Teh", "The"),
        (".py", 'def f():\n    """A.\n\n    b\n    c\n    """\n', "  c", "    c"),
        (".py", 'x = """\n  a\n"""\n', "  a", "    a"),
        (".py", "x = 1\n", "1", "True"),
        (".py", "x = (1,)\n", ",", ""),
        (".py", "@a\ndef f(): ...\n", "@a", "@b"),
        (".py", "#!/bin/python\nx = 1\n", "\n", "\r\n"),
        (".py", "#!/bin/python\nx = 1\n", "#!", "\n#!"),
        (".py", "f(a, b)  # noqa\n", "a, ", "a,\n  "),
        (".py", "if a:\n    b\n    # pylint: disable=all\nc\n", "    #", "#"),
        (".py", '# /// script\n# dependencies = [\n#   "a is one of them",\n# ]\n# ///\n', '"a', '"b'),
        (".py", "# One and two.\n", "and", "\u202eand"),
        (".js", "a = b;\n(c).d()\n", ";", ""),
        (".js", "a; b\n", ";", ""),
        (".js", "function f() { return a }", "return ", "return /*\n*/"),
        (".js", "a++\nb\n", "++\n", "\n++"),
        (".js", "x = (a?.b).c", "(a?.b)", "a?.b"),
        (".js", "x = (a ?? b) || c", "(a ?? b)", "a ?? b"),
        (".js", "x = () => ({})", "({})", "{}"),
        (".js", "(function () {}())", "(function () {}())", "function () {}()"),
        (".js", "('use strict')", "('use strict')", "'use strict'"),
        (".js", "x = [a, ,]", ", ,", ","),
        (".js", "x = `a ${b} ${c}`", "} $", "}  $"),
        (".js", "x = /a b/", "a b", "a  b"),
        (".js", "x = 010", "010", "10"),
        (".js", "if (a);\nb()", ";", ""),
        (".js", "for (a;;) {}", "a;;", ";a;"),
        (".js", "x = /* @__PURE__ */ f()", "/* @__PURE__ */", ""),
        (".js", "// eslint-disable-next-line\nf()\n", "\nf", "\n\nf"),
        (".js", "// eslint-disable-next-line\nf()\n", "\nf", "\n// It is needed.\nf"),
        (".js", "/**\n * Adds.\n * @param {A} a\n */\nf()\n", "{A}", "{B}"),
        (".jsx", "x = <p><a/> <b/></p>", "/> <", "/>\n<"),
        (".jsx", "x = <p>a b</p>", "a b", "a  b"),
        (".jsx", "x = <p>\n// a note for you\n</p>", "note", "word"),
        (".jsx", "x = <p a='b c'/>", "b c", "b  c"),
        (".go", in_go("g(a,\n)"), ",", ""),
        (".go", in_go("a()\nb()"), ")\nb", ") b"),
        (".go", in_go("if a {\n}"), "a {", "a\n{"),
        (".go", "package a\nfunc Example() {\n// Output:\n// It is one.\n}\n", "one", "two"),
        (".go", 'package a\n// int one is here;\nimport "C"\n', "one", "two"),
        (".rs", in_rust("let (a,) = b;"), ",", ""),
        (".rs", in_rust("g(|| { a; })"), "{ a; }", "a"),
        (".rs", in_rust("m!(a, b)"), "b)", "b,)"),
        (".rs", in_rust("m!(a && b)"), "&&", "& &"),
        (".rs", in_rust("stringify!(a+b)"), "+", " + "),
        (".rs", "#[cfg(a)]\nuse b;\nuse a;\n", "use b;\nuse a;", "use a;\nuse b;"),
        (".rs", "/// Teh help.\nstruct A;\n", "Teh", "The"),
        (".java", "// It is one.\nclass A {}\n", "one.", "one. \\u000a class B {}"),
        (".json", '{"a": 1}', "1", "1.0"),
        (".json", '{"a": 1}', "1", "true"),
        (".json", '{"a": 1, "b": 1}', '"a": 1, "b"', '"b": 1, "a"'),
        (".toml", "a = 1\n", "1", "true"),
        (".toml", "a = 1\nb = 1\n", "a = 1\nb", "b = 1\na"),
        (".yml", "a: no\n", "no", "'no'"),
        (".yml", "a: |\n  b\n  c\n", "  c", "   c"),
        (".yml", "a: |\n  # It is one.\n", "one", "two"),
        (".yml", "a: 1 # renovate: x\n", "x", "y"),
        (".css", "a :hover { b: c }", "a :", "a:"),
        (".css", "a { b: calc(1px + 2px) }", " + ", "+"),
        (".css", "a { content: 'b c' }", "b c", "b  c"),
        (".md", "```sh\nls\n\nls a\n```\n", "ls a", "ls b"),
        (".md", "Run:\n\n    ls a\n", "ls a", "ls b"),
        (".md", "Run `pip install a`.\n", " a`", " b`"),
        (".md", ">>> 1 + 1\n2\n", "2", "3"),
        (".md", "---\nslug: a\n---\nText.\n", ": a", ": b"),
        (".md", "See [it](a.md).\n", "a.md", "b.md"),
        (".md", "See [it].\n\n[it]: a.md\n", "a.md", "b.md"),
        (".md", "See https://a.example.\n", "//a", "//b"),
        (".md", "<!-- cog: a -->\n", ": a", ": b"),
        (".rst", "Run::\n\n  ls a\n", "ls a", "ls b"),
        (".rst", ".. include:: a.rst\n", "a.rst", "b.rst"),
    ],
)
def test_what_only_looks_like_layout_or_prose_is_a_change(suffix, text, old, new):
    assert old in text and is_harmless(suffix, text, text) == (suffix != ".go" or '"C"' not in text)
    assert not is_harmless(suffix, text, text.replace(old, new))
