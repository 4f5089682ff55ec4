import pytest

MAIL = """package mail
type Box struct{ n int }
func Send(to, from string) string { return to }
func (b *Box) Open(key int) int { return key }
func max(a, b int) int { return a + b }
"""
SHOP = {
    "go.mod": "module example.com/shop\n",
    "mail/mail.go": MAIL,
    "mail/bulk.go": 'package mail\nfunc bulk() { Send("a", "b"); max(1, 2) }\nfunc own(a, Send func()) { Send() }\n',
    "main.go": """
        package main
        import "example.com/shop/mail"
        func main() { mail.Send("a", "b") }
        func open(box *mail.Box) { box.Open(1) }
        func other(mail Post) { mail.Send() }
    """,
    "gen.go": '//go:build ignore\npackage main\nimport "example.com/shop/mail"\nvar _ = mail.Send\n',
    "pinned/go.mod": "module example.com/pinned\n",
    "pinned/a.go": 'package a\nimport "example.com/shop/mail"\nvar _ = mail.Send\n',
}
NO_OPEN = MAIL.replace("Open", "Unpack")


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"mail/mail.go": MAIL.replace("Send", "Post")}, ["mail/bulk.go:2", "main.go:3"]),
        ({"mail/mail.go": MAIL.replace("to, from", "to")}, ["mail/bulk.go:2", "main.go:3"]),
        ({"mail/mail.go": MAIL.replace("key int", "key, code int")}, ["main.go:4"]),
        ({"mail/mail.go": NO_OPEN}, ["main.go:4"]),
        ({"mail/mail.go": None, "mail/bulk.go": None}, ["main.go:2"]),
        ({"mail/mail.go": NO_OPEN.replace("n int", "Crate")}, []),
        ({"mail/mail.go": MAIL.replace("from string", "from string, cc ...string")}, []),
        ({"mail/mail.go": MAIL.replace("max", "sum")}, []),
        ({"mail/mail.go": MAIL.replace("Send", "Post"), "mail/old.go": "package mail\nvar A, Send = 1, Post\n"}, []),
    ],
)
def test_stale_callers(found, after, expected):
    assert found(SHOP, after) == [f"stale-caller P1 {place}" for place in expected]


def test_code_that_only_tests_use(found):
    code = "package a\nfunc retry() { f() }\nfunc Retry() { f() }\nfunc (j Job) String() string { return j.name }\n"
    test = "package a\nfunc TestA(t *testing.T) { retry(); Retry(); j.String() }\n"
    after = {"a/a.go": code, "a/a_test.go": test, "internal/b/b.go": "package b\nfunc Undo() { f() }\n"}
    after["internal/b/b_test.go"] = "package b\nvar _ = Undo\n"
    assert found(SHOP, after) == ["test-only P2 a/a.go:2", "test-only P2 internal/b/b.go:2"]


def test_stubs(found):
    code = """
        package pay
        func Charge() error { panic("not implemented") }
        func Refund(card string) error {
            return nil // TODO
        }
        func (c Card) isPayment() {}
        func (c Card) Close() error { return nil }
    """
    other = 'package pay\nfunc lock() { panic("not implemented") }\n'
    assert found(SHOP, {"pay/pay.go": code, "pay/lock_plan9.go": other}) == [
        "stub P2 pay/pay.go:2",
        "stub P2 pay/pay.go:3",
    ]


CHECK = 'if Send("a", "b") != "a" { t.Fatal("lost") }'
TEST = f"package mail\nfunc TestSend(t *testing.T) {{\n{CHECK}\n}}\n"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (TEST.replace(CHECK, f't.Skip("flaky")\n{CHECK}'), "P2 `TestSend` is now skipped"),
        (TEST.replace(CHECK, f"if slow {{ t.Skip() }}\n{CHECK}"), "P3 `TestSend` is now skipped in some cases"),
        (TEST.replace(CHECK, "// later"), "P2 `TestSend` was emptied"),
        (TEST.replace("Fatal", "Log"), "P2 `TestSend` no longer asserts anything"),
        (TEST.replace(CHECK, "assert.True(t, true)"), "P2 `TestSend` has an assertion that cannot fail"),
        (None, "P2 `TestSend` was deleted"),
        (TEST.replace(CHECK, 'same(t, Send("a", "b"), "a")'), None),
    ],
)
def test_weakened_tests(probe, after, expected):
    signals = probe(SHOP | {"mail/mail_test.go": TEST}, {"mail/mail_test.go": after})
    assert [f"{signal.severity} {signal.title}" for _, signal in signals] == ([expected] if expected else [])


def test_the_report_blocks_on_go_and_names_what_no_probe_covers(repo, rebut):
    repo.commit(SHOP)
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"mail/mail.go": NO_OPEN, "lib.lua": "return 1\n", "ui.tsx": "export const a = 1\n"})
    done = rebut("review", "--profile", "probes")
    assert done.code == 1
    assert "`Box.Open` is gone, but still used" in done.out
    assert "No probe covers Lua." in done.out
