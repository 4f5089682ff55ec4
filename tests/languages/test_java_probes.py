import pytest

from samples.java import SOURCES, TILL, TILL_TEST

TESTS = """package com.example;
import org.junit.jupiter.api.*;
class TillTest {
    @Test
    void adds() {
        assertEquals(5, Till.total(2, 3));
    }
    @Nested class Means {
        @ParameterizedTest @ValueSource(ints = 1)
        void averages(int price) { assertThat(Till.mean(price)).isEqualTo(price); }
    }
    @Test(expected = Error.class)
    public void rejects() { till.open(); }
    @Test void prints() { till.print(); verify(printer).print(); }
}
"""
ADDS, SUM = "    @Test\n    void adds", "assertEquals(5, Till.total(2, 3));"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (ADDS, '    @Test @Disabled("slow")\n    void adds', ["P2 5"]),
        (ADDS, "    @Test @org.junit.Ignore\n    void adds", ["P2 5"]),
        (ADDS, "    @Test(enabled = false)\n    void adds", ["P2 5"]),
        (ADDS, "    // @Test\n    void adds", ["P2 5"]),
        (ADDS, "    @Test @EnabledOnOs(MAC)\n    void adds", ["P3 5"]),
        ("class TillTest", "@Disabled class TillTest", ["P2 5"]),
        (SUM, f"Assumptions.assumeTrue(false); {SUM}", ["P2 5"]),
        (SUM, f"assumeTrue(isOnline()); {SUM}", ["P3 5"]),
        (SUM, f"// {SUM}", ["P2 5"]),
        (SUM, "Till.total(2, 3);", ["P2 5"]),
        (SUM, "assertTrue(true);", ["P2 5"]),
        (".isEqualTo(price)", "", ["P2 10"]),
        ("(expected = Error.class)", "", ["P2 13"]),
        (" verify(printer).print();", "", ["P2 14"]),
        (f"{ADDS}() {{\n        {SUM}\n    }}\n", "", ["P2 4"]),
        (ADDS, "    @SlowTest\n    void adds", []),
        ("adds", "sums", []),
        (SUM, "totals(5, 2, 3);", []),
        (SUM, "assert Till.total(2, 3) == 5;", []),
        ("() { till.open(); }", "() { assertThrows(Error.class, till::open); }", []),
    ],
)
def test_weakened_tests(found, old, new, expected):
    assert old in TESTS
    signals = found({TILL: SOURCES[TILL], TILL_TEST: TESTS}, {TILL_TEST: TESTS.replace(old, new)})
    assert signals == [f"weakened-test {one[:2]} {TILL_TEST}:{one[3:]}" for one in expected]


def test_stubs(found):
    file = "src/main/java/com/example/Card.java"
    before = """package com.example;
    class Card extends Payment {
        @Override
        public boolean covers(int price) { return price < limit; }
        void charge(int price) { limit -= price; }
    }"""
    after = """package com.example;
    class Card extends Payment {
        @Override
        public boolean covers(int price) { return true; }
        void charge(int price) { limit -= price; }
        void charge(String price) { throw new UnsupportedOperationException(); }
        @Override public void refund() { throw new UnsupportedOperationException("Not implemented"); }
        int fee() { return 0; /* TODO */ }
        @Override public void remove() { throw new UnsupportedOperationException(); }
        void freeze() { throw new UnsupportedOperationException("a card is immutable"); }
        @Override public void flush() {}
        protected void paid() {}
        int digits() { return 16; }
        Runnable idle = new Runnable() { public void run() {} };
        private Card() {}
    }"""
    test = "class CardTest { @Test void digits() { assertEquals(16, new Card().digits()); } }"
    signals = found({file: before}, {file: after, "src/test/java/com/example/CardTest.java": test})
    assert signals == [f"stub {rank} {file}:{line}" for rank, line in (("P3", 4), ("P2", 6), ("P2", 7), ("P2", 8))]
