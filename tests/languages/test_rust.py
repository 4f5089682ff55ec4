import shutil
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.git.repo import Repo
from rebut.languages.layout import layout_of
from rebut.languages.machine import Machine
from rebut.languages.rust import config, output
from rebut.languages.rust.cfg import holds
from rebut.languages.rust.downloaded import missing, satisfies
from rebut.languages.rust.items import conditions_at
from rebut.languages.rust.toml import written
from rebut.languages.rust.toolchain import installed
from rebut.languages.side import Side

CODE = "pub fn total(a: u32, b: u32) -> u32 { a + b }\n"
CHECK = "assert_eq!(total(1, 2), 3);"
TEST = f"#[test]\nfn adds() {{\n{CHECK}\n}}\n"
WEAKENED = {
    f"#[ignore]\n{TEST}": "P2 `adds` is now skipped",
    f"#[cfg(any())]\n// Flaky.\n{TEST}": "P2 `adds` is now skipped",
    f"#[cfg_attr(unix, ignore)]\n{TEST}": "P3 `adds` is now skipped in some cases",
    TEST.replace(CHECK, f"if slow() {{ return; }}\n{CHECK}"): "P3 `adds` is now skipped in some cases",
    f'#[should_panic(expected = "left")]\n{TEST}': "P2 `adds` is now expected to fail",
    TEST.replace(CHECK, f"/* {CHECK} */"): "P2 `adds` was emptied",
    TEST.replace(CHECK, f"return;\n{CHECK}"): "P2 `adds` was emptied",
    TEST.replace(CHECK, 'println!("{}", total(1, 2));'): "P2 `adds` no longer asserts anything",
    TEST.replace(CHECK, "assert_eq!(3, 3);"): "P2 `adds` has an assertion that cannot fail",
    TEST.replace(CHECK, 'assert!(true, "later");'): "P2 `adds` has an assertion that cannot fail",
    TEST.replace("#[test]", ""): "P2 `adds` was deleted",
    "": "P2 `adds` was deleted",
    TEST.replace("adds", "sums"): None,
    TEST.replace(CHECK, "assert_eq!(true, total(1, 2) == 3);"): None,
    TEST.replace("test", "tokio::test"): None,
    TEST.replace(CHECK, "is_sum(1, 2, 3);"): None,
    "#[should_panic]\n" + TEST.replace(CHECK, "total(u32::MAX, 1);"): None,
    f"#[cfg_attr(miri, ignore)]\n{TEST}": None,
    "sums! { adds: (1, 2) => 3 }": None,
}


def crate(tests, code=CODE):
    return f"{code}#[cfg(test)]\nmod tests {{\n{tests}}}\n"


@pytest.mark.parametrize("is_reported", [True, False])
def test_weakened_tests_inside_source_files(probe, is_reported):
    cases = dict(enumerate(pair for pair in WEAKENED.items() if bool(pair[1]) == is_reported))

    def own(text, n):
        return text.replace("adds", f"adds{n}").replace("total", f"total{n}")

    before = {f"src/m{n}.rs": own(crate(TEST), n) for n in cases} | {"src/gone.rs": crate(TEST)}
    after = {f"src/m{n}.rs": own(crate(text), n) for n, (text, _) in cases.items()} | {"src/gone.rs": crate("", "")}
    said = {signal.file: f"{signal.severity} {signal.title}" for _, signal in probe(before, after) if signal.severity}
    assert said == {f"src/m{n}.rs": own(title, n) for n, (_, title) in cases.items() if title}


def test_stubs_and_nothing_about_callers(found):
    before = (
        "pub fn tax(n: u32) -> u32 { n / 5 }\npub fn save(n: u32) -> Result<(), E> { write(n) }\nfn old() { a() }\n"
    )
    after = """
        pub fn tax(n: u32) -> u32 { 0 }
        pub fn save(n: u32) -> Result<(), E> { let _ = n; Ok(()) }
        impl Pay for Card { fn pay(&self) { todo!() } }
        impl Card { pub fn refund(&self) -> u32 { unimplemented!("later") } }
        pub fn notify(user: &User) {}
        impl Pay for Cash { fn pay(&self) {} fn receipt(&self) { unimplemented!() } }
        trait Pay { fn pay(&self); fn started(&self, at: u32) {} }
        pub fn is_ready() -> bool { true }
        fn must_be_send<T: Send>(_: T) {}
        #[cfg(windows)]
        fn chmod(path: &Path) {}
        #[cfg(test)]
        mod tests { fn helper() { todo!() } }
    """
    files = {"src/lib.rs": after, "tests/a.rs": "#[test]\nfn a() { old(); assert!(is_ready()); }\n"}
    expected = ["P3 src/lib.rs:1", "P3 src/lib.rs:2", "P2 src/lib.rs:3", "P2 src/lib.rs:4", "P3 src/lib.rs:5"]
    assert sorted(found({"src/lib.rs": before}, files)) == sorted(f"stub {one}" for one in expected)


PRINTED = """
     Running unittests src/lib.rs (target/debug/deps/shop-779ffd30bf3c9725)

running 4 tests
test slow ... ignored, needs a server
test noisy ... a child's output
ok
test refuses - should panic ... FAILED
test tests::adds ... FAILED

failures:

---- refuses stdout ----
note: test did not panic as expected at src/lib.rs:12:28
---- tests::adds stdout ----
test inner ... ok

thread 'tests::adds' (11532) panicked at src/lib.rs:11:36:
assertion `left == right` failed
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace


failures:
    refuses
    tests::adds

test result: FAILED. 1 passed; 2 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.17s

error: test failed, to rerun pass `--lib`
     Running tests/deep.rs (target/debug/deps/deep-f6059de1c3c743bc)

running 2 tests
test shallow_test ... ok
test deep ...\x20
thread 'deep' (7) has overflowed its stack
error: test failed, to rerun pass `--test deep`

Caused by:
  process didn't exit successfully: `/a/target/debug/deps/deep-f6059de1c3c743bc` (signal: 6, SIGABRT)
   Doc-tests shop

running 2 tests
test src/lib.rs - (line 1) ... ok
test src/lib.rs - Cart<T>::new (line 14) ... ok

test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.10s


running 1 test
test src/lib.rs - Cart<T>::new (line 7) - compile fail ... ignored

test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.12s
"""


def test_results_have_names_without_hashes_or_lines():
    cases = {case.name: case for case in output.read_output(None, PRINTED) if not case.is_unit}
    assert {name: case.outcome for name, case in cases.items()} == {
        "src/lib.rs (shop) > slow": "skipped",
        "src/lib.rs (shop) > noisy": "passed",
        "src/lib.rs (shop) > refuses": "failed",
        "src/lib.rs (shop) > tests::adds": "failed",
        "tests/deep.rs (deep) > shallow_test": "passed",
        "tests/deep.rs (deep)": "failed",
        "src/lib.rs (doc test)": "passed",
        "src/lib.rs > Cart<T>::new (doc test)": "skipped",
        "src/lib.rs > Cart<T>::new (doc test 2)": "passed",
    }
    assert cases["src/lib.rs (shop) > tests::adds"][2:5] == (
        "assertion `left == right` failed",
        [("src/lib.rs", 11)],
        True,
    )
    aborted = cases["tests/deep.rs (deep)"].message
    assert "'deep' has overflowed" in aborted and "SIGABRT" in aborted and "f6059" not in aborted


def test_a_test_that_exits_with_success_does_not_pass():
    (case,) = output.cases(output.Section("tests/a.rs", "a-1", "\nrunning 2 tests\n"), "tests/a.rs", "", ended=True)
    assert case.outcome == "failed"


@given(st.lists(st.sampled_from(PRINTED.split("\n")), max_size=30))
def test_any_mix_of_output_is_read(lines):
    assert all(case.name for case in output.read_output(None, "\n".join(lines)))


def test_version_requirements():
    fitting = {"1": "1.9.0", "0.2": "0.2.7", "~1.2.3": "1.2.9", ">=1, <3": "2.9.9", "1.*": "1.4.0", "*": "0.0.1"}
    others = {"1.2": "1.1.9", "0.2": "0.3.0", "0.0.3": "0.0.4", "~1.2": "1.3.0", "=1.2.3": "1.2.4", "1.2.*": "1.3.0"}
    assert all(satisfies(version, wanted) for wanted, version in fitting.items())
    assert not any(satisfies(version, wanted) for wanted, version in others.items())


def test_conditions():
    assert holds('cfg(all(unix, any(feature = "a", windows), not(miri)))', ["a"]) is True
    assert holds('#[cfg(all(feature = "b", some_flag))]', ["a"]) is False
    assert holds("cfg(not(any(windows, some_flag)))") is None


def test_a_condition_covers_a_whole_arm_or_field():
    text = "fn f() { match k {\n#[cfg(a)]\n1 => {\nb()\n}\n_ => S {\n#[cfg(c)]\nd:\ne(),\ng: 1 } } }"
    assert conditions_at(text, [4, 6, 9, 10]) == [["#[cfg(a)]"], [], ["#[cfg(c)]"], []]


def test_no_login_is_left_in_the_address_of_a_source():
    def settings(*logins):
        schemes = "https", "sparse+http", "ssh"
        urls = [f"{scheme}://{login}example.com/a" for scheme, login in zip(schemes, logins, strict=True)]
        return {"source": {url: {"git": url} for url in urls}, "registries": {"a": {"index": "ssh://git@example.com"}}}

    assert config.sources(settings("canary@", "me:can@ary@", "me:canary@")) == settings("", "", "")


@pytest.mark.parametrize(
    ("before", "after", "expected"), [("1.0.0", "1.0.1", ["itoa"]), ("1.0.0 2.0.0", "1.0.0 2.0.0", [])]
)
def test_an_optional_crate_is_missed_only_in_place_of_one_in_use(repo, home, monkeypatch, before, after, expected):
    def files(versions):
        rows = (f'[[package]]\nname = "itoa"\nversion = "{one}"\nsource = "registry+a"\n' for one in versions.split())
        wanted = f'[dependencies]\nitoa = {{ version = "{versions[-5:]}", optional = true }}\n'
        return {"Cargo.toml": f'[package]\nname = "a"\n{wanted}', "Cargo.lock": "".join(rows), "src/lib.rs": CODE}

    monkeypatch.setenv("CARGO_HOME", str(home / ".cargo"))
    (cache := home / ".cargo/registry/cache/index").mkdir(parents=True)
    (cache / "itoa-1.0.0.crate").touch()
    frozen = Repo(repo.root, home / "rebut")
    base, head = (frozen.tree(repo.tree(repo.commit(files(one)))) for one in (before, after))
    names = missing(Side(head, layout_of(head), Machine(frozen), base, (base, head), None), "")
    frozen.close()
    assert names == expected


@given(st.text(), st.text())
def test_no_text_of_a_manifest_becomes_a_setting(key, value):
    tables = {key: {key: [value, True], f"{key}.": {value: value}}}
    assert tomllib.loads(written(tables)) == tables


def test_the_toolchain_is_the_one_that_rustup_would_choose(repo, home, monkeypatch):
    for name in ("stable", "nightly", "nightly-2025-01-01", "1.80"):
        (programs := home / f".rustup/toolchains/{name}-x86_64-unknown-linux-gnu/bin").mkdir(parents=True)
        (programs / "cargo").touch()
    settings = f'default_toolchain = "stable"\n[overrides]\n"{repo.root}/old" = "1.80-x86_64-unknown-linux-gnu"\n'
    (home / ".rustup/settings.toml").write_text(settings)
    (home / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(home))
    files = {"new/rust-toolchain": "nightly\r\n", "old/rust-toolchain.toml": '[toolchain]\nchannel = "nightly"\n'}
    files["own/rust-toolchain.toml"] = f'[toolchain]\npath = "{programs.parent}"\n'
    frozen = Repo(repo.root, home / "rebut")
    tree = frozen.tree(repo.tree(repo.commit(files)))
    chosen = [installed(Machine(frozen), tree, folder).cargo for folder in ("", "new/member", "old", "own")]
    frozen.close()
    assert [cargo.parts[-3].partition("-x86")[0] for cargo in chosen] == ["stable", "nightly", "1.80", "stable"]
