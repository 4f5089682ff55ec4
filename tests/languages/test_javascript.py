import pytest

SEND = "export function send(to: string) { return to }\n"
MAIL = {"src/mail.ts": SEND}
RENAMED = {"src/mail.ts": SEND.replace("send", "post")}
WIDER = {"src/mail.ts": SEND.replace("string", "string, body: string")}
MAIN = "import { send } from './mail'\nsend('a')\n"


def test_every_way_to_reach_a_renamed_export(found):
    users = {
        "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
        "src/a.ts": MAIN.replace("./mail", "./mail.js").replace("\n", "\r\n").encode("utf-8-sig"),
        "src/b.tsx": "import { send as Send } from '@/mail'\nexport const B = () => <Send />\n",
        "src/c.js": "import * as mail from './mail'\nmail.send('a')\n",
        "src/d.ts": "export { send } from './mail'\n",
        "src/e.ts": MAIN.replace("./mail", "./all"),
        "src/f.js": "import * as mail from './mail'\nif (mail.send) mail.send('a')\n",
        "src/all.ts": "export * from './mail'\n",
        "src/forwarded.ts": MAIN.replace("./mail", "./d"),
        "src/package.ts": MAIN.replace("./mail", "mail"),
        "src/shadowed.js": "import * as mail from './mail'\nexport const f = (mail) => mail.send()\n",
    }
    places = ["P1 src/a.ts:1", "P1 src/b.tsx:1", "P1 src/c.js:2", "P1 src/d.ts:1", "P1 src/e.ts:1", "P2 src/f.js:2"]
    assert found(MAIL | users, RENAMED) == [f"stale-caller {place}" for place in places]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (WIDER, ["P1 src/main.ts:2"]),
        ({"src/mail.ts": "export const send = () => Date.now()\n"}, ["P2 src/main.ts:2"]),
        ({"src/mail.ts": None}, ["P1 src/main.ts:1"]),
        ({"src/main.ts": None, "src/app/main.ts": MAIN}, ["P1 src/app/main.ts:1"]),
        (WIDER | {"src/main.ts": MAIN.replace("send('a')", "// @ts-ignore\nsend('a')")}, ["P2 src/main.ts:3"]),
        (WIDER | {"src/main.ts": MAIN.replace("'a'", "...pair")}, []),
        ({"src/mail.ts": SEND.replace("string", "string, a?: string, b = 1, ...c: string[]")}, []),
        ({"src/mail.ts": None, "src/mail/index.tsx": SEND}, []),
        ({"src/mail.ts": None, ".gitignore": "mail.ts\n"}, []),
        ({"src/mail.ts": "export * from './new'\n", "src/new.ts": SEND}, []),
        ({"src/mail.ts": "export * from 'mailer'\n"}, []),
        ({"src/mail.ts": "export const { send } = make()\n"}, []),
        ({"src/mail.ts": "export function ((( send\n"}, []),
    ],
)
def test_stale_callers(found, after, expected):
    assert found(MAIL | {"src/main.ts": MAIN}, after) == [f"stale-caller {place}" for place in expected]


def test_a_module_may_move_behind_a_narrower_alias(found):
    config = '{"compilerOptions": {"paths": {"@/*": ["./src/*"]%s}}}'
    before = {"tsconfig.json": config % "", "src/a/mail.ts": SEND, "main.ts": MAIN.replace("./", "@/a/")}
    after = {"tsconfig.json": config % ', "@/a/*": ["./lib/*"]', "src/a/mail.ts": None, "lib/mail.ts": SEND}
    assert found(before, after) == []


def test_a_fault_of_the_base_stays_silent(found):
    assert found(RENAMED | {"src/main.ts": MAIN}, {"src/mail.ts": "export const other = 1\n"}) == []


def test_commonjs_default_exports_types_and_methods(found):
    box = "export class Box {\n  open() { return this }\n  use() { return this.open() }\n}\n"
    before = {
        "a.js": "function a() { return b }\nmodule.exports = { a }\n",
        "open.js": "exports.a = () => b\n",
        "b.ts": "export default function b() { return c }\nexport interface Shape {}\n",
        "box.js": box,
        "use.js": "const { a } = require('./a')\na()\nconst open = require('./open')\nopen.a()\n",
        "use.ts": "import b from './b'\nimport { Shape } from './b'\nb() as Shape\n",
    }
    after = {
        "a.js": "module.exports = { z: 1 }\n",
        "open.js": "Object.assign(exports, others)\n",
        "b.ts": "export function b() { return c }\n",
        "box.js": box.replace("  open(", "  unpack("),
    }
    places = ["P2 box.js:3", "P1 use.js:1", "P1 use.ts:1", "P2 use.ts:2"]
    assert found(before, after) == [f"stale-caller {place}" for place in places]


RETRY = "export function retry(job) { return job() }\n"


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({}, ["test-only P2 src/jobs.js:1"]),
        ({"src/app.js": "import { retry } from './jobs'\n// retry later\n"}, ["test-only P2 src/jobs.js:1"]),
        ({"src/jobs.js": "const retry = (j) => j()\nmodule.exports = { retry }\n"}, ["test-only P2 src/jobs.js:1"]),
        ({"src/app.js": "import { retry } from './jobs'\nretry(f)\n"}, []),
        ({"src/App.vue": "<script>retry(f)</script>\n"}, []),
        ({"src/index.js": "export { retry } from './jobs'\n"}, []),
        ({"src/index.js": "export * from './jobs'\n"}, []),
        ({"package.json": '{"exports": {"./*": "./src/*"}}'}, []),
        ({"src/jobs.js": "export class Jobs {\n  @Get()\n  retry(job) { return job() }\n}\n"}, []),
        ({"src/jobs.js": "export class Jobs extends Base {\n  retry(job) { return job() }\n}\n"}, []),
    ],
)
def test_code_that_only_tests_use(found, extra, expected):
    after = {"src/jobs.js": RETRY, "src/jobs.test.js": "it('retries', () => expect(retry(f)).toBe(1))\n"}
    assert found({"package.json": "{}"}, after | extra) == expected


def test_stubs(probe):
    after = """
        export function total(cart: Cart) {}
        export function old() { throw new Error('Not implemented') }
        export function charge(card: Card) { throw new Error('Not implemented') }
        // TODO: ask the bank
        export const isValid = (card: Card) => true
        export function refund(card: Card) {}
        export const version = () => 3
        export const noop = () => {}
        export const Logo = () => <img />
        export function onClose() {}
        export abstract class Shape {
          constructor(private side: number) {}
          abstract area(): number
          draw() { throw new Error('Not implemented') }
        }
        export class Quiet implements Logger { log(line: string) {} }
        export function url() { return import.meta.env.URL }
        export class Box extends Shape { size() { return super.size() + 1 } }
    """
    before = "export function total(cart) { return cart.sum }\nfunction old() { throw new Error('Not implemented') }\n"
    before += "export function url(env) { return env.URL }\nexport class Box extends Shape { size(n) { return n } }\n"
    signals = probe({"pay.tsx": before}, {"pay.tsx": after})
    expected = [("total", "P2"), ("charge", "P2"), ("isValid", "P2"), ("refund", "P3")]
    assert [(signal.subject, signal.severity) for _, signal in signals] == expected


CHECK = "expect(send('a')).toBe('a')"
SENDS = f"it('sends', () => {{ {CHECK} }})"
SUITE = f"import {{ send }} from './mail'\ndescribe('mail', () => {{\n  {SENDS}\n  it('waits', wait)\n}})\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("it('sends'", "it.skip('sends'", "P2 `sends` is now skipped"),
        ("describe(", "xdescribe(", "P2 `mail` is now skipped"),
        ("it('waits'", "it.only('waits'", "P2 `src/mail.test.ts` is now skipped"),
        ("it('sends'", "it.skipIf(slow)('sends'", "P3 `sends` is now skipped in some cases"),
        (CHECK, f"return; {CHECK}", "P2 `sends` was emptied"),
        (CHECK, "send('a')", "P2 `sends` no longer asserts anything"),
        (CHECK, "expect(true).toBe(true)", "P2 `sends` has an assertion that cannot fail"),
        (SENDS, "", "P2 `sends` was deleted"),
        ("'sends'", "'delivers'", None),
        (CHECK, "await waitFor(() => page.getByText(send('a')))", None),
        (CHECK, "assert.equal(send('a'), 'a')", None),
    ],
)
def test_weakened_tests(probe, old, new, expected):
    signals = probe(MAIL | {"src/mail.test.ts": SUITE}, {"src/mail.test.ts": SUITE.replace(old, new)})
    assert [f"{signal.severity} {signal.title}" for _, signal in signals] == ([expected] if expected else [])


def test_a_test_may_go_with_its_subject(found):
    assert found(MAIL | {"src/mail.test.ts": SUITE}, {"src/mail.ts": None, "src/mail.test.ts": None}) == []
