"""A file whose changed functions are disabled still parses, keeps its text, and runs the other functions."""

import asyncio
import posixpath
import re
import shutil
import subprocess

import pytest
from ast_grep_py import SgRoot
from hypothesis import given, settings
from hypothesis import strategies as st

from projects import needs
from rebut.languages.registry import LANGUAGES

PYTHON = '''\
import functools; seen = ["é𝒳"]
@functools.cache
def decorated(a=1):
    """Döc."""
    seen.append("decorated")
def one_line(): "Doc."; seen.append("one_line")
async def generator():
\t# é
\tfor n in (1,): seen.append("generator"); yield n
def long(
    a=1,
): return seen.append("long")
'''
SOURCES = {
    "a.py": PYTHON,
    "a.jsx": """\
const text = "é𝒳";
export function plain(a) { "use strict"; return a }
export const View = ({ a }) => <p>{a}é</p>
export const object = async (a) => ({ a })
export function* generator() { yield text }
export class B extends Map {
  constructor() { super()
    this.a = 1 }
  get b() { return 1 }
  set b(value) { this.a = value }
}
""",
    "a.ts": """\
export const text = "é𝒳";
export function narrow(a: string | null) { if (a === null) { return 0; } return a.length; }
export const kept: string[] = [text, undefined].filter((a) => a !== undefined);
export const same = async <T,>(a: T) => a;
export const fail: () => number = () => { throw new Error(); };
export function stop(): never { throw new Error(); }
export async function save(rows: string[]) { rows.push(await same(text)); }
export function* generator(): Generator<number> { yield narrow(text); }
export class B extends Map<string, string> {
  a: number;
  constructor() { super(); this.a = 1; }
  get b() { return this.a; }
  set b(value) { this.a = value; }
}
""",
    "a.tsx": "// é\nexport const View = ({ a }: { a: string }) => <p>{a}</p>;\n",
    "a.go": """\
package a // é𝒳
import "net/url"
func Parse(url, new string) (*url.URL, error) { return parse(url + new) }
func parse(text string) (*url.URL, error) { return url.Parse(text) }
type Rows []int
func (r *Rows) Add(n int) { // é
\t*r = append(*r, n)
}
var First = func(r Rows) (n int) { return r[0] }
func Same[T any](a T) T { return a }
""",
    "a.rs": """\
#![deny(warnings)] // é𝒳
pub struct Row(pub u8);
pub fn set(a: &mut u8) { #![allow(unused)] *a = 1; }
pub fn count(a: &[u8]) -> usize { a.len() }
pub const fn one() -> u8 { 1 }
pub fn row() -> Result<Row, String> { Ok(Row(1)) }
pub async fn save() -> std::io::Result<()> { std::fs::write("a", "") }
pub fn each() -> Option<impl Iterator<Item = u8>> { Some(0..1) }
pub fn name(a: &str) -> Result<&str, ()> { Ok(a) }
impl std::fmt::Display for Row { fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "") } }
""",
    "A.java": """\
class A { // é𝒳
  final int a;
  A() { this(1); }
  A(int a) { super(); this.a = a; }
  char letter() { return 'a'; }
  boolean yes() { return true; }
  int rows()[] { return new int[1]; }
  <T> T same(T b) { return b; }
  Runnable run = () -> { letter(); };
  java.util.function.IntSupplier get = () -> { return 1; };
  void say() { run.run(); }
  record R(int b) {
    R { b += 1; }
  }
  static class B { int b;
    B() { b = 1; }
  }
}
""",
    "a.c": """\
#include <stdlib.h> /* é𝒳 */
typedef struct { int a[2]; } row;
void set(int *a) { int b = 1; *a = b; }
const char *name(void) { return "a"; }
row first(void) { row r = {{1, 2}}; return r; }
unsigned long count(int a) { return (unsigned long)a; }
void (*pick(void))(int *) { return set; }
__attribute__((noreturn)) void stop(void) { exit(1); }
""",
    "a.cpp": """\
#include <string> // é𝒳
struct A { int a; A(int b);
  A() : a(1) { a++; }
  ~A() { a--; }
  operator bool() const { return a; }
  int &at() { return a; }
  std::string name() const { return "a"; }
};
A::A(int b) : a(b) { a++; }
template <class T> T same(T a) { return a; }
auto one() { return 1L; }
A *make() { return new A(same(1)); }
""",
}
WITHOUT_FUNCTION = r"[#}]|(import|package|typedef|type|struct|class|pub struct|export class|(export )?const text) |//"
WITHOUT_FUNCTION += r"|@|  (a: |final |record |static class |})"


def disabled(path, text, lines):
    found = (each.disabling.applied(path, text, lines) for each in LANGUAGES.values() if each.disabling)
    return next(filter(None, found), None)


def wholly_disabled(path):
    return disabled(path, SOURCES[path], range(1, 99)).text


def errors(path, text):
    grammars = {
        end: name for each in LANGUAGES.values() if each.disabling for end, name in each.disabling.grammars.items()
    }
    return len(SgRoot(text, grammars[posixpath.splitext(path)[1]]).root().find_all(kind="ERROR"))


@pytest.mark.parametrize("path", SOURCES)
@settings(max_examples=25)
@given(data=st.data(), newline=st.sampled_from(["\n", "\r\n"]))
def test_it_parses_and_only_gains_text_in_the_changed_functions(path, data, newline):
    rows = SOURCES[path].splitlines()
    inside = [n for n, row in enumerate(rows, 1) if not re.match(WITHOUT_FUNCTION, row)]
    lines = data.draw(st.sets(st.sampled_from(inside), min_size=1))
    text = disabled(path, source := newline.join(rows) + newline, lines).text
    remaining = iter(text)
    assert not errors(path, text) and all(character in remaining for character in source)
    if path != "a.py":
        changed = {n for n, (old, new) in enumerate(zip(rows, text.splitlines(), strict=True), 1) if old != new}
        # No function here has more than two lines of code.
        assert all(changed & {n - 1, n, n + 1} for n in lines) and all(lines & {n - 1, n, n + 1} for n in changed)


@given(st.sets(st.sampled_from([(5, "decorated"), (6, "one_line"), (9, "generator"), (11, "long")]), min_size=1))
def test_python_runs_only_the_unchanged_functions(changed):
    result, names, module = disabled("a.py", PYTHON, [n for n, _ in changed]), {name for _, name in changed}, {}
    exec(result.text, module)

    async def drain():
        return [n async for n in module["generator"]()]

    module["decorated"](), module["one_line"](), module["long"](), asyncio.run(drain())
    assert set(module["seen"][1:]) == {"decorated", "one_line", "generator", "long"} - names
    assert (module["decorated"].__doc__, module["one_line"].__doc__, result.names) == ("Döc.", "Doc.", sorted(names))


def test_script_blocks_and_macros():
    page = '<p>é () => 1</p>\n<script lang="ts" generic="T extends A<B>">\nfunction add(): void { go() }\n</script>\n'
    page += '<script type="text/template">\nfunction other() { go() }\n</script>\n'
    result = disabled("a.vue", page, range(9))
    assert result == (page.replace("{ go()", "{ if (Math.PI) { return undefined as never; } go()", 1), ["add"])
    assert disabled("a.html", page, [1]) is None
    loop = "static int *sum(list *a) {\n  FOR_EACH(a) {\n    add(a);\n  }\n  return 0;\n}\n"
    assert disabled("a.c", loop, [3]).names == ["sum"]
    assert disabled("a.h", "class API Row {\n  int a;\n};\n", [2]) is None


STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only"]


@pytest.mark.parametrize(
    ("path", "command"),
    [
        pytest.param("a.c", ["cc", "-std=c89", *STRICT], marks=needs(shutil.which("cc"), "cc")),
        pytest.param("a.cpp", ["c++", "-std=c++17", *STRICT], marks=needs(shutil.which("c++"), "c++")),
        pytest.param(
            "A.java",
            ["javac", "-encoding", "utf8", "-Xlint:all", "-Werror"],
            marks=needs(shutil.which("javac"), "javac"),
        ),
    ],
)
def test_it_compiles_strictly(tmp_path, path, command):
    (tmp_path / path).write_text(wholly_disabled(path))
    subprocess.run([*command, path], cwd=tmp_path, check=True)
