"""JavaScript projects run with no flags, with real package managers and test runners."""

import pytest

from projects import needs, needs_sandbox
from samples import POLICY, run_whole
from samples.javascript import (
    ASSERTING,
    IGNORED,
    IS_INSTALLED,
    MODULE,
    SAMPLES,
    TOOLS,
    TYPED,
    add_runners,
    duplicate,
    install_manager,
    package,
)

pytestmark = [needs_sandbox, needs(IS_INSTALLED, "Node's tools: see .ci/toolchains")]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_sample_runs_with_no_flags(sample, repo, home, rebut, model, monkeypatch):
    sample.start(repo, home, monkeypatch)
    run_whole(sample, repo, rebut, model)


@pytest.fixture
def start(repo, home, monkeypatch):
    def start(files):
        monkeypatch.setenv("PATH", install_manager("npm", home)["PATH"])
        repo.commit(POLICY | IGNORED | files)
        repo.git("checkout", "-q", "-b", "work")

    return start


def review(rebut, *more):
    return rebut.review("--run", "--profile", "probes", "--new", *more)


def test_each_runner_of_a_chain_is_read_though_the_one_before_it_is_red(start, repo, rebut):
    imports = 'import assert from "node:assert";\nimport { total } from "../money.js";\n'
    scripts = {
        "test": "npm run unit && NODE_OPTIONS= ava --fail-fast 'b/*.js' && node --test --test-reporter=dot c/*.js",
        "unit": "mocha --bail -R dot a",
    }
    start(
        {
            "package.json": package(type="module", scripts=scripts),
            "money.js": MODULE,
            "a/m.test.js": imports + 'it("is old", () => assert.fail());\nit("adds", () => assert(!total([])));\n',
            "b/a.test.js": imports + 'import test from "ava";\ntest("adds", (t) => t.is(total([]), 0));\n',
            "c/n.test.js": 'import { mean, total } from "../money.js";\n' + ASSERTING,
            "c/never.test.js": 'import "../absent.js";\n',
        }
    )
    add_runners(repo.root)
    repo.write({"money.js": MODULE.replace("sum + price", "price + sum")})
    report = review(rebut)
    assert "Tests on the change: 4 passed, 2 failed." in report["checked"], report
    assert (report["verdict"], report["level"]) == ("pass", "read")
    assert not report["findings"]
    assert all(name in " ".join(report["not_checked"]) for name in ("a/m.test.js > is old", "c/never.test.js"))


def test_what_the_tests_reach_and_a_file_that_no_longer_loads(start, repo, rebut):
    test = 'import { total } from "./money.js";\n' + ASSERTING.replace("mean(", "total(")
    start({"package.json": package(type="module"), "money.js": MODULE, "money.test.js": test, "price.ts": ""})
    repo.write({"money.js": MODULE.replace("sum + price", "price + sum"), "price.ts": "export type Price = number;\n"})
    assert review(rebut)["level"] == "tested"
    repo.write({"money.js": MODULE.replace("Math.max(prices.length, 1)", "(prices.length || 1)")})
    assert review(rebut, "--test-command", "node --test")["level"] == "read"
    repo.write({"money.js": MODULE.replace("prices.length, 1)", "prices.length 1)")})
    (found,) = (one for one in review(rebut)["findings"] if "probe/test-broke" in one["sources"])
    assert (found["severity"], found["file"], found["line"]) == ("P1", "money.js", 6) and "loaded" in found["title"]


def test_a_script_gets_aliases_from_the_compiler_and_sees_no_credentials(start, repo, rebut, home):
    settings = package(compilerOptions={"module": "commonjs", "paths": {"@/*": ["./src/*"]}})
    start({"web/package.json": package(name="web"), "web/tsconfig.json": settings, "web/src/money.ts": TYPED})
    duplicate(TOOLS / "runners/node_modules/typescript", repo.root / "web/node_modules/typescript")
    install_manager("pnpm", home)
    secrets = [home / ".npmrc", home / ".local/share/pnpm/config/auth.ini"]
    for file in secrets:
        file.parent.mkdir(exist_ok=True)
        file.write_text("canary")
    repo.write({"web/src/index.ts": 'export { total } from "@/money";\nexport const folder = __dirname;\n'})
    script = f"""
        import {{ execSync }} from "node:child_process";
        import {{ total }} from "./web/src";
        const sum: number = await total([2, 3]);
        console.log(sum, `${{execSync("ls -d web; pnpm -v; cat {secrets[0]} {secrets[1]} 2>/dev/null; true")}}`);
    """
    tried = rebut("try", "-", "--language", "typescript", "--format", "json", stdin=script.encode()).json
    assert tried["head"]["output"].split() == ["5", "web", "12.31.0"] and tried["base"]["outcome"] == "failed", tried
