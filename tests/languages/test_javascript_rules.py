"""What rebut makes of manifests, scripts and locks, without running anything."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.job import Component
from rebut.git.repo import Repo
from rebut.languages import pre_commit
from rebut.languages.javascript import LANGUAGE
from rebut.languages.javascript.sanitising import RefusedError, Sanitiser
from rebut.languages.javascript.versions import satisfies
from rebut.languages.layout import layout_of
from rebut.languages.machine import Machine
from rebut.languages.side import Side
from samples.javascript import IGNORED, package


@pytest.fixture
def side(repo, home):
    """Commits the files, and gives the head of that change."""
    repo.commit(IGNORED)

    def side(files):
        repo.commit(files)
        opened = Repo(repo.root, home / "state")
        base, head = (opened.tree(repo.tree(name)) for name in ("HEAD~", "HEAD"))
        return Side(head, layout_of(head), Machine(opened), base, (base, head), None)

    return side


def part(folder):
    return Component(folder, "JavaScript")


def test_a_workspace_is_built_in_order_and_tested_by_its_own_scripts(side):
    built = {"exports": {".": {"import": "./dist/index.js"}}, "scripts": {"build": "tsc", "test": "vitest"}}
    files = {
        "package.json": package(workspaces=["p/*", "!p/apart"], scripts={"test": "turbo run test"}),
        "p/z/package.json": package(name="z", **built),
        "p/b/package.json": package(name="b", dependencies={"z": "*"}, **built),
        "p/c/package.json": "\ufeff" + package(name="c", scripts={"test": "jest"}),
        "p/apart/package.json": package(name="apart", dependencies={"z": "1"}),
        "p/broken/package.json": "[",
        "p/c/index.js": 'import "b/deep";\n',
        "p/z/src/package.json": package(type="commonjs"),
    }
    head = side(files | {f"p/{name}/src/index.ts": "" for name in ("z", "b", "apart", "broken")})
    assert head.layout.dependents([part("p/z")]) == [part("p/b"), part("p/c")]
    assert LANGUAGE.build(head, part("p/c")).commands == [f"cd ./p/{name} && npm run build" for name in "zb"]
    assert not LANGUAGE.build(head, part("p/z")).commands
    assert [one.folder for one in LANGUAGE.suites(head, [part(""), part("p/b"), part("p/c")])] == ["p/b", "p/c"]

    head = side({"p/z/test/z.js": 'import "../dist/index.js";\n'})
    assert LANGUAGE.build(head, part("p/z")).commands == ["cd ./p/z && npm run build"]

    head = side({"package.json": package(workspaces=["p/*"], scripts={"test": "npm run build && jest", "build": "x"})})
    (suite,) = LANGUAGE.suites(head, [part("p/b"), part("p/c")])
    assert (suite.folder, len(suite.members), LANGUAGE.build(head, part("p/c")).commands) == ("", 2, [])


def test_a_package_may_be_named_docs(side):
    folders = ("", "apps/docs/", "apps/docs/docs/", "doc/", "docs/")
    files = {f"{folder}{name}": "{}" for folder in folders for name in ("package.json", "a.js")}
    head = side(files | {"docs/a.test.js": ""})
    assert list(head.layout.code) == [part(""), part("apps/docs"), part("docs")]


def test_a_hook_gets_no_file_of_a_type_that_it_excludes(side):
    hook = {"id": "tabs", "entry": "tabs", "language": "system", "exclude_types": ["json", "markdown", "svg", "pyi"]}
    changed = ["a.json", "a.md", "a.svg", "a.pyi", "a.py"]
    settings = json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    head = side({".pre-commit-config.yaml": settings} | dict.fromkeys(changed, ""))
    assert [check.command for check in pre_commit.checks(head, changed)] == ["tabs a.py"]


def test_checks_are_narrowed_and_never_rewrite(side):
    scripts = {
        "lint": "run-s lint:js lint:style",
        "lint:js": "eslint --fix --max-warnings 0 src",
        "lint:style": "prettier --write '**/*.{ts,md}'",
        "typecheck": "tsc --noEmit",
        "format": "dprint fmt",
    }
    changed = ["src/a b.ts", "-x.ts", "src/data.txt", "src/gone.ts"]
    head = side({"package.json": package(scripts=scripts), "eslint.config.js": ""} | dict.fromkeys(changed[:3], ""))
    assert {check.name: check.command for check in LANGUAGE.checks(head, part(""), changed)} == {
        "eslint": "eslint --max-warnings 0 --no-warn-ignored 'src/a b.ts'",
        "prettier": "prettier --check --ignore-unknown --no-error-on-unmatched-pattern 'src/a b.ts' ./-x.ts",
        "typecheck": "npm run typecheck",
    }
    head = side({"package.json": package(scripts={"lint": "xo --fix"})})
    assert list(LANGUAGE.checks(head, part(""), changed)) == []


def test_only_packages_that_are_not_installed_are_needed(side, repo):
    def cause(**fields):
        need = LANGUAGE.need(side({"package.json": package(**fields), "a.js": ""}), "")
        return need and need.cause

    assert cause(dependencies={"pad": "^1.0.0"}) == "missing"
    assert cause(dependencies={"pad": "^1.0.0"}, version="2.0.0") == "absent"
    repo.write({"node_modules/pad/package.json": package(version="1.4.0")})
    assert cause(dependencies={"pad": "^1.0.0"}, scripts={"test": "jest"}) is None
    assert cause(dependencies={"pad": "^1.2.0"}) is None
    assert cause(dependencies={"pad": "^1.5.0"}) == "different"


@pytest.mark.parametrize("lock", ["bun.lock", "bun.lockb"])
def test_what_bun_has_installed_serves(side, repo, lock):
    def cause(**versions):
        rows = "".join(f'"{name}": ["{name}@{version}", "", {{}}, "sha512-x"],' for name, version in versions.items())
        declared = package(dependencies={name: "*" for name in versions if name != "inner"})
        need = LANGUAGE.need(side({"package.json": declared, lock: f'{{"packages": {{{rows}}},}}', "a.js": ""}), "")
        return need and need.cause

    store = repo.root / "node_modules/.bun"
    for name, version in (("pad", "1.0.0"), ("inner", "1.0.0"), ("inner", "2.0.0")):
        repo.write(
            {
                f"node_modules/.bun/{name}@{version}/node_modules/{name}/package.json": package(
                    name=name, version=version
                )
            }
        )
    (store / "pad@1.0.0/node_modules/inner").symlink_to(store / "inner@1.0.0/node_modules/inner")
    (store.parent / "pad").symlink_to(store / "pad@1.0.0/node_modules/pad")
    assert cause(pad="1.0.0", inner="1.0.0") is None
    assert cause(pad="1.0.0", inner="2.0.0") == "different"
    assert cause(pad="1.0.0", inner="2.0.0", other="1.0.0") == "missing"


def test_nothing_but_a_registry_or_the_workspace_is_a_source(side):
    url = "http://127.0.0.1:9/pad/-/pad-1.0.0.tgz"
    foreign = [url, "user/pad", "git+ssh://127.0.0.1/pad", "file:../pad", "exec:./a.js", "pad.tgz", "${TOKEN}"]
    foreign += [f"npm:pad@{url}", f"patch:pad@{url}#./a.patch", f"npm:1.0.0::__archiveUrl={url}"]
    files = {}
    for number, spec in enumerate(foreign):
        entry = {"version": "1.0.0", "dependencies": {"pad": spec}}
        files |= {
            f"{number}/package.json": package(overrides={"a": {"pad": spec}}),
            f"{number}/package-lock.json": package(packages={"node_modules/a": entry}),
            f"{number}/yarn.lock": json.dumps({"a@npm:1": {"resolution": f"a@{spec}"}}) if "$" not in spec else "",
            f"{number}/pnpm-lock.yaml": package(packages={f"a@{spec}": {"resolution": {"integrity": "x"}}}),
        }
    tree = side(files | {"yarn.lock": f'pad@1:\n  version "1.0.0"\n  resolved "{url}"\n'}).tree
    for clean in (Sanitiser(tree, str(number)) for number in range(len(foreign))):
        for write in (
            clean.manifests,
            clean.berry_lock,
            clean.pnpm_lock,
            lambda c=clean: c.npm_lock("package-lock.json"),
        ):
            with pytest.raises(RefusedError):
                write()
    assert url in Sanitiser(tree, "").classic_lock(["http://127.0.0.1:9"])
    with pytest.raises(RefusedError):
        Sanitiser(tree, "").classic_lock(["http://127.0.0.1:9/other"])


@given(*[st.tuples(*[st.integers(0, 2)] * 3)] * 2)
def test_ranges_of_versions(have, bound):
    version, text = (".".join(map(str, one)) for one in (have, bound))
    major, minor, patch = bound
    below = (major + 1, 0, 0) if major else (0, minor + 1, 0) if minor else (0, 0, patch + 1)
    assert satisfies(version, f"^{text}") == (bound <= have < below)
    assert satisfies(version, f"~{text}") == (bound <= have < (major, minor + 1, 0))
    assert satisfies(version, f"{major}.x || >= {text} <2") == (have[0] == major or bound <= have < (2, 0, 0))
    assert satisfies(version, f"0.0.0 - {major}.{minor}") == (have[:2] <= bound[:2])
    assert satisfies(version, "*") and satisfies(version, "latest") is None
