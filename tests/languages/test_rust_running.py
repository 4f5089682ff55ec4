import hashlib
import io
import json
import shutil
import subprocess
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from cli import configure
from projects import needs_sandbox
from samples import POLICY, run_whole
from samples.rust import SAMPLES, TOOLCHAIN, manifest, under_rustup

pytestmark = [needs_sandbox, SAMPLES[0].marks]
NO_DOC_TESTS = "[lib]\ndoctest = false"


@pytest.fixture
def start(repo, home, monkeypatch):
    for name, value in under_rustup(repo.root, home).items():
        monkeypatch.setenv(name, value)

    def begin(files):
        repo.commit(POLICY | {".gitignore": "target/\nCargo.lock\n"} | files)
        repo.git("checkout", "-q", "-b", "work")

    return begin


@pytest.fixture
def review(repo, rebut):
    def of(change):
        repo.git("checkout", "-q", "--", ".")
        repo.git("clean", "-qfd")
        repo.write(change)
        return rebut.review("--run", "--profile", "probes", "--new")

    return of


@pytest.fixture
def tried(rebut, tmp_path):
    def run(script):
        (tmp_path / "script.rs").write_text(script)
        return rebut("try", tmp_path / "script.rs", "--format", "json").json

    return run


def found(report, probe="test-broke"):
    own = [one for one in report["findings"] if f"probe/{probe}" in one["sources"] and one["status"] != "fixed"]
    return [f"{one['severity']} {one['file']}:{one['line']} {one['description']}" for one in own]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_tests_run_and_a_finding_is_proven(sample, repo, rebut, model, home, monkeypatch):
    sample.start(repo, home, monkeypatch)
    run_whole(sample, repo, rebut, model)
    assert not (repo.root / "target").exists() and [path.name for path in (home / ".cargo").iterdir()] == ["bin"]


MONEY = 'pub fn cents(n: u32) -> u32 {\n    n * 100\n}\n#[cfg(feature = "euro")]\npub fn sign() -> u32 {\n    1\n}\n'
WORKSPACE = {
    "rust/Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n',
    "rust/.cargo/config.toml": '[build]\nrustc-wrapper = "sccache"\n',
    "rust/crates/money/Cargo.toml": manifest("money", NO_DOC_TESTS, "test = false", "[features]\neuro = []"),
    "rust/crates/money/src/lib.rs": MONEY,
    "rust/crates/till/Cargo.toml": manifest("till", '[dependencies]\nmoney = { path = "../money" }'),
    "rust/crates/till/src/main.rs": """
        fn price() -> u32 { money::cents(2) }
        fn main() { println!("{}", price()) }
        #[test]
        fn is_in_cents() { assert_eq!(price(), 200) }
    """,
    "rust/crates/other/Cargo.toml": manifest("other"),
    "rust/crates/other/src/lib.rs": '#[test]\nfn fails() { panic!() }\ncompile_error!("is never built");\n',
}


def test_a_workspace_runs_what_uses_the_change(start, review, tried, monkeypatch):
    monkeypatch.setenv("PATH", f"{TOOLCHAIN}/bin:/usr/bin:/bin")
    start(WORKSPACE)
    file = "rust/crates/money/src/lib.rs"
    report = review({file: MONEY.replace("n * 100", "100 * n")})
    assert (report["verdict"], report["level"]) == ("pass", "tested"), report
    assert "Tests on the change: 1 passed, 0 failed." in report["checked"]
    assert review({file: MONEY.replace("    1\n", "    2\n")})["level"] != "tested"

    program = "rust/crates/till/src/main.rs"
    (error,) = found(review({program: WORKSPACE[program].replace("price())", "cost())")}))
    assert error.startswith(f"P1 {program}:2 ") and "error[E0425]" in error
    (broken,) = found(review({file: MONEY.replace("100", "101")}))
    assert broken.startswith(f"P1 {file}:2 ") and f"{program} > is_in_cents" in broken
    private = f"// rebut: inside {program}\nfn main() {{ assert_eq!(super::price(), 200) }}\n"
    assert tried(private)["result"] == "broken"


BUILDS_C = """
    use std::{env::var, process::Command};
    fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        let object = var("OUT_DIR").unwrap() + "/rate.o";
        assert!(Command::new("cc").args(["-c", "rate.c", "-o", &object]).status().unwrap().success());
        println!("cargo:rustc-link-arg={object}");
    }
"""


def test_the_cache_hides_no_change_to_what_a_build_script_reads(start, review, repo):
    test = 'extern "C" { fn rate() -> i32; }\n#[test]\nfn is_seven() { assert_eq!(unsafe { rate() }, 7) }\n'
    code = {"rate.c": '#include "rate.h"\nint rate(void) { return RATE; }\n', "rate.h": "#define RATE 7\n"}
    start(code | {"Cargo.toml": manifest("tax", NO_DOC_TESTS), "build.rs": BUILDS_C, "src/lib.rs": test})
    (broken,) = found(review({"rate.h": "#define RATE 8\n"}))
    assert broken.startswith("P1 rate.h:1 ") and "is_seven" in broken

    repo.git("checkout", "-q", "main")
    repo.commit({"src/lib.rs": test.replace("7", "8")})
    repo.git("checkout", "-q", "-b", "later")
    assert "Tests on the change: 1 passed, 0 failed." in review({"src/lib.rs": test.replace("7", "4 + 4")})["checked"]


def test_a_crate_without_tests_is_compiled_and_checked_as_it_sets_up(start, review):
    code = "pub fn half(n: u32) -> u32 {\n    n / 2\n}\n"
    lints = '[lints.clippy]\nunwrap_used = "deny"'
    start({"Cargo.toml": manifest("half", lints), "rustfmt.toml": "", "src/lib.rs": code})
    report = review({"src/lib.rs": code.replace("n / 2", "n.checked_div( 2).unwrap()")})
    assert sorted(one[:15] for one in found(report, "check-broke")) == ["P1 src/lib.rs:2", "P2 src/lib.rs:1"], report
    assert "The project's check `cargo check` passes." in report["checked"]


class Registry(ThreadingHTTPServer):
    """A sparse index with two versions of `rate`. Its build script says whether it could reach the index."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.asked, self.files, rows = f"http://127.0.0.1:{self.server_port}/", [], {}, []
        self.files["/config.json"] = json.dumps({"dl": f"{self.url}dl", "auth-required": True}).encode()
        online = f'std::net::TcpStream::connect("127.0.0.1:{self.server_port}").is_ok()'
        for number in (1, 2):
            version, packed = f"{number}.0.0", io.BytesIO()
            files = {
                "Cargo.toml": manifest("rate").replace("0.1.0", version),
                "src/lib.rs": f"pub const N: u32 = {number};",
            }
            files |= {"build.rs": f"fn main() {{ assert!(!{online}) }}"} if number == 2 else {}
            with tarfile.open(fileobj=packed, mode="w:gz") as archive:
                for name, text in files.items():
                    entry = tarfile.TarInfo(f"rate-{version}/{name}")
                    entry.size = len(text)
                    archive.addfile(entry, io.BytesIO(text.encode()))
            self.files[f"/dl/rate/{version}/download"] = packed.getvalue()
            checksum = hashlib.sha256(packed.getvalue()).hexdigest()
            rows.append(json.dumps({"name": "rate", "vers": version, "deps": [], "cksum": checksum, "features": {}}))
        self.files["/ra/te/rate"] = "\n".join(rows).encode()
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(401 if self.headers["Authorization"] != "canary" else 200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def mirror(registry):
    return f'[source.crates-io]\nreplace-with = "mirror"\n[registries.mirror]\nindex = "sparse+{registry.url}"\n'


def test_each_side_gets_its_own_packages_from_the_users_index(start, review, repo, rebut, home, tried):
    def wanting(rate):
        shared = f'[workspace]\nmembers = ["parts/*"]\npackage.version = "1.0.0"\ndependencies.rate = {rate}'
        part = manifest("part", NO_DOC_TESTS, "test = false").replace(' = "0.1.0"', ".workspace = true")
        own = manifest("tax", NO_DOC_TESTS, "[dependencies]\nrate.workspace = true", shared)
        return {"Cargo.toml": own, "parts/a/Cargo.toml": part, "parts/a/src/lib.rs": ""}

    with Registry() as own, Registry() as other:
        settings = 'token = "canary"\n[registry]\nglobal-credential-providers = ["cargo:token"]\n'
        (home / ".cargo/config.toml").write_text(f'{mirror(own)}{settings}[env]\nKEY = "canary"\n')
        (home / ".cargo/credentials.toml").write_text('[registries.mirror]\ntoken = "canary"\n')
        start(wanting('"1"') | {"src/lib.rs": "#[test]\nfn is_one() { assert_eq!(rate::N, 1) }\n"})
        report = review({"src/lib.rs": "#[test]\nfn is_low() { assert!(rate::N < 2) }\n"})
        assert report["verdict"] == "inconclusive" and "cargo fetch" in str(report) and not own.asked

        subprocess.run(["cargo", "fetch"], cwd=repo.root, check=True)
        search = 'Command::new("sh").args(["-c", "env; grep -rs . ~/.cargo/c* $0/.cargo", HOME]).status().unwrap()'
        printing = f'use std::process::Command; fn main() {{ {search}; println!("rate {{}}", rate::N) }}'
        seen = str(tried(printing.replace("HOME", f'"{home}"')))
        assert "rate 1" in seen and "replace-with" in seen and "canary" not in seen

        own.asked.clear()
        report = review(wanting('"2"'))
        assert report["verdict"] == "inconclusive" and "rebut allow --downloads" in str(report) and not own.asked
        configure()
        assert rebut("allow", "--downloads").code == 0
        for change in (
            wanting(f'{{ git = "{other.url}rate" }}'),
            wanting(f'{{ version = "2", registry-index = "sparse+{other.url}" }}'),
            wanting('"2"') | {".cargo/config.toml": mirror(other)},
        ):
            assert "rebut cannot prepare them" in str(review(change))
        lock = f'[[package]]\nname = "rate"\nversion = "2.0.0"\nsource = "registry+{other.url}"\n'
        (broken,) = found(review(wanting('"2"') | {".gitignore": "", "Cargo.lock": f"version = 3\n{lock}"}))
        assert "is_one" in broken and "left: 2" in broken and not other.asked
        assert [file.name for file in home.glob(".cargo/registry/cache/*/*")] == ["rate-1.0.0.crate"]


def test_a_toolchain_that_is_not_installed_is_named(start, review, home):
    code = "#[test]\nfn runs() {}\n"
    start({"Cargo.toml": manifest("shop"), "src/lib.rs": code})
    report = review({"rust-toolchain.toml": '[toolchain]\nchannel = "1.70"\n'})
    assert report["verdict"] == "inconclusive" and "rustup toolchain install 1.70" in str(report)
    shutil.rmtree(home / ".rustup/toolchains")
    report = review({"src/lib.rs": f"{code}const A: u8 = 1;\n"})
    assert report["verdict"] == "inconclusive" and "rustup toolchain install stable" in str(report)
