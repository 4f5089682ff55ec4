import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.languages.c.cases import tests_in as cases_in
from rebut.languages.c.source import Source
from rebut.languages.c.symbols import symbols_in

CODE = """API_BEGIN
namespace shop {
API_EXPORT int total(const int *prices, int count) NOEXCEPT {
#if FAST
  if (count) {
#else
  if (count > 0) {
#endif
    return prices[0];
  }
  return 0;
}
class API Till : public Base<int> {
  Till(int n) { n_ = n; }
  int tax(int price) const { return price / 10; }
};
}
"""
GOOGLE = 'TEST(Till, Adds) {\n  auto n = total({1, 2}, "}");\n  EXPECT_EQ(n, 3) << "(";\n}\n'
CATCH = 'TEST_CASE("adds", "[till]") {\n  auto n = total(0, 0);\n  REQUIRE(n == 3);\n}\n'
UNITY = "void test_adds(void) {\n  int n = total(0, 0);\n  TEST_ASSERT_EQUAL(3, n);\n}\n"
UNITY += "int main() { RUN_TEST(test_adds); }\n"
PLAIN = "int main(void) {\n  int n = total(0, 0);\n  assert(n == 3);\n  return 0;\n}\n"


def test_weakened_tests(found):
    weakened = [
        (GOOGLE, "Adds", "DISABLED_Adds"),
        (GOOGLE, "  auto", '  GTEST_SKIP() << "later";\n  auto'),
        (GOOGLE, "  EXPECT", "  // EXPECT"),
        (GOOGLE, "EXPECT_EQ(n, 3)", "EXPECT_TRUE(true)"),
        (GOOGLE, GOOGLE, f"#if 0\n{GOOGLE}#endif\n"),
        (GOOGLE, "  auto", "#if 0\n#else\n  GTEST_SKIP();\n#endif\n  auto"),
        (GOOGLE.replace("  auto", "#ifdef _WIN32\n  GTEST_SKIP();\n#endif\n  auto"), "  EXPECT", "  // EXPECT"),
        (CATCH, "n == 3", "true"),
        (CATCH, "[till]", "[.till]"),
        (CATCH, "[till]", "[!shouldfail]"),
        (CATCH, ', "[till]"', " * doctest::skip()"),
        (UNITY, "  int", "  TEST_IGNORE();\n  int"),
        (UNITY, "RUN_TEST(test_adds);", "UNITY_END();"),
        (UNITY.replace("adds", "operator"), "  int", "  TEST_IGNORE();\n  int"),
        (PLAIN, "  assert", "  return 0;\n  assert"),
        (PLAIN, "int main(void) {", "#define NDEBUG\nint main(void) {"),
    ]
    sound = [
        (GOOGLE, "EXPECT_EQ(n, 3)", "SAME_SUM(n, 3)"),
        (GOOGLE, "  EXPECT_EQ(n, 3)", "  OPEN_BLOCK }"),
        (GOOGLE, "TEST(Till", "TEST_F(Till"),
        (PLAIN, "assert(n == 3);", "if (n != 3) return 1;"),
    ]
    rows = {f"src/n{number:02}_unittest.cc": row for number, row in enumerate(weakened + sound)}
    # A test of the same name elsewhere would count as moved.
    before = {path: text.replace("Till", path[4:7]) for path, (text, _, _) in rows.items()}
    after = {path: text.replace(old, new).replace("Till", path[4:7]) for path, (text, old, new) in rows.items()}
    signals = found(before | {"till.h": CODE}, after)
    assert [one.partition(":")[0] for one in signals] == [f"weakened-test P2 {path}" for path in rows][: len(weakened)]


def test_a_skip_for_some_builds_is_conditional(found):
    guard = "#ifdef _WIN32\n#if 0\n#endif\n  %s;\n#endif\n"
    after = {
        "a_test.cc": GOOGLE.replace("  auto", guard % "GTEST_SKIP()" + "  auto"),
        "b_test.cc": PLAIN.replace("  assert", guard % "return 0" + "  assert"),
    }
    assert found({"a_test.cc": GOOGLE, "b_test.cc": PLAIN}, after) == [f"weakened-test P3 {path}:1" for path in after]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("return price / 10;", "(void)price; return 0; /* TODO */", ["stub P2 till.h:15"]),
        (
            "};",
            'int tip() { throw std::logic_error("not implemented"); }\nvoid on_open() {}\n};',
            ["stub P2 till.h:16"],
        ),
        ("Till(int n) { n_ = n; }", "Till(int n) : n_(n) {}", []),
        ("return price / 10; }", "/* TODO */ } END_CLASS }", []),
        ("total", "sum", []),
    ],
)
def test_stubs_and_nothing_else(found, old, new, expected):
    assert found({"till.h": CODE, "till_test.cc": GOOGLE}, {"till.h": CODE.replace(old, new)}) == expected


PIECES = [
    "TEST(a, b)",
    "int f()",
    *"{}();:\"'\n\\",
    "/*",
    "*/",
    "//",
    "\n#if 0\n",
    "\n#else\n",
    "\n#endif\n",
    "class A",
    "{}",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_can_be_read(text):
    source = Source("a.h", text)
    assert [len(line) for line in source.live.split("\n")] == [len(line) for line in text.split("\n")]
    assert all(symbol.body() and symbol.text() for symbol in symbols_in(source).values())
    assert all(min(test.assertions()) >= 0 and test.skipped() for test in cases_in(source).values())
