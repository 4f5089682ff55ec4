import functools
import http.server
import os
import shutil
import subprocess
import threading
import zipfile

import pytest

from cli import configure
from projects import needs, needs_sandbox
from samples import POLICY, Edit, run_whole
from samples.go import CART, CART_TEST, FILES, QUICK_GO, SAMPLES

pytestmark = [needs_sandbox, SAMPLES[0].marks]
MAIN = 'package main\nimport ("fmt"; "%s")\nfunc main() { fmt.Println(%s) }\n'


@pytest.fixture
def start(repo, monkeypatch):
    def start(files):
        monkeypatch.setenv("PATH", f"{QUICK_GO}{os.pathsep}{os.environ['PATH']}")
        repo.commit(POLICY | files)
        repo.git("checkout", "-q", "-b", "work")

    return start


def review(rebut, *more):
    return rebut.review("--run", "--profile", "probes", "--new", *more)


def found(report):
    return [(f["severity"], f["file"], f["line"], *f["sources"]) for f in report["findings"]]


def attempt(rebut, script, language="go"):
    return rebut("try", "-", "--language", language, "--format", "json", stdin=script.encode()).json


def outputs(tried):
    return [tried[side]["output"].strip() for side in ("base", "head")]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_sample(sample, repo, rebut, model, home, monkeypatch):
    sample.start(repo, home, monkeypatch)
    monkeypatch.setenv("PATH", f"{QUICK_GO}{os.pathsep}{os.environ['PATH']}")
    run_whole(sample, repo, rebut, model)
    assert {path.name for path in home.iterdir()} <= {".gitconfig", "rebut"}
    assert not repo.git("ls-files", "--others")


def test_a_pass_is_tested_only_if_the_changed_lines_ran(start, repo, rebut):
    start(FILES | {"Makefile": "lint:\n\tgofmt -l .\n"})
    SAMPLES[0].sound.applied(repo.root)
    report = review(rebut)
    assert (report["verdict"], report["level"], found(report)) == ("pass", "tested", []), report
    Edit("internal/cart/cart.go", "return 1", "return  2").applied(repo.root)
    report = review(rebut)
    assert report["level"] == "read" and [each[::3] for each in found(report)] == [("P2", "probe/check-broke")]


def test_a_linter_passes_over_what_build_constraints_exclude(start, repo, rebut):
    start({"go.mod": "module example.com/a\ngo 1.19\n", "a.go": "package a\n", "Makefile": "lint:\n\tgo vet ./...\n"})
    repo.write({"tools/tools.go": "//go:build tools\n\npackage tools\n"})
    report = review(rebut)
    assert not found(report) and "go vet" in str(report["checked"]), report
    repo.write({"a.go": "package a\nfunc F(n int) { n = n }\n"})
    assert ("P1", "a.go", 2, "probe/check-broke") in found(review(rebut))


def test_a_test_behind_an_old_crash_still_runs_in_a_member_of_the_workspace(start, repo, rebut):
    tests = """
        package app
        import ("os"; "testing"; "example.com/help")
        func TestCrash(t *testing.T) { t.Run("deep", func(t *testing.T) { os.Exit(3) }) }
        func TestHelp(t *testing.T) {
            t.Run("a <b>", func(t *testing.T) { if help.Text != "yes\\n" { t.Errorf("is %q", help.Text) } })
        }
    """
    start(
        {
            "go.work": "go 1.19\nuse (\n\t./app\n\t./help\n)\n",
            "app/go.mod": "module example.com/app\ngo 1.19\n",
            "app/app_test.go": tests,
            "help/go.mod": "module example.com/help\ngo 1.19\n",
            "help/help.go": 'package help\nimport _ "embed"\n//go:embed *.md\nvar Text string\n',
            "help/usage.md": "yes\n",
        }
    )
    repo.write({"help/usage.md": "no\n"})
    report = review(rebut)
    assert found(report) == [("P1", "app/app_test.go", 5, "probe/test-broke")], report
    assert './app > TestHelp/a_<b>: app_test.go:5: is "no\\n"' in report["findings"][0]["description"]
    assert "./app > TestCrash" in str(report["not_checked"])


def test_a_compile_error_blocks_at_its_line(start, repo, rebut):
    start({"go.mod": FILES["go.mod"], "cart.go": CART, "cart_test.go": CART_TEST})
    repo.write({"cart.go": CART.replace("sum := 0", "var sum int").replace("return 1", 'return "1"')})
    assert found(review(rebut)) == [("P1", "cart.go", 17, "probe/test-broke")]


@needs(shutil.which("gcc"), "gcc")
def test_scripts_see_private_names_and_each_sides_header(start, repo, rebut, home):
    (home / ".config/go").mkdir(parents=True)
    (home / ".config/go/env").write_text("CGO_ENABLED=1\nCC=gcc\nGOFLAGS=-tags=fast -modfile=/gone\n")
    code = '//go:build fast\npackage rate\n// #include "../../../include/rate.h"\nimport "C"\nconst Rate = C.RATE\n'
    start(
        {
            "svc/go.mod": FILES["go.mod"],
            "svc/include/rate.h": "#define RATE 1\n",
            "svc/tax/internal/rate/rate.go": code,
            "svc/cart/cart.go": CART,
            "svc/cart/more.go": "package cart\nfunc init() { println(`more`) }\n",
        }
    )
    repo.write({"svc/include/rate.h": "#define RATE 2\n"})
    assert outputs(attempt(rebut, MAIN % ("example.com/shop/tax/internal/rate", "rate.Rate"))) == ["1", "2"]

    repo.git("checkout", "-q", "--", ".")
    repo.write({"svc/cart/cart.go": CART.replace("return 1", "return 2"), "svc/cart/more.go": None})
    test = 'package cart\nimport ("os"; "testing")\nfunc TestOne(t *testing.T) {\n'
    test += '_, err := os.Stat("svc/go.mod")\nif err != nil || atLeastOne(0) != 1 { t.Fatal(err) } }\n'
    tried = attempt(rebut, test)
    assert tried["result"] == "broken" and ["more" in output for output in outputs(tried)] == [True, False], tried
    assert attempt(rebut, "package cart\nfunc testOne() {}\n")["result"] == "unknown"


def test_the_toolchain_that_go_downloaded_is_used_and_credentials_are_absent(start, repo, rebut, home):
    real = subprocess.run([QUICK_GO / "go", "env", "GOARCH"], capture_output=True, text=True).stdout.strip()
    cache = home / "go/pkg/mod"
    newer = cache / f"golang.org/toolchain@v0.0.1-go1.90.1.linux-{real}"
    for file, text in {
        newer / "VERSION": "go1.90.1\n",
        newer / "bin/go": "#!/bin/sh\necho newer\n",
        cache / "cache/vcs/0a/config": "canary\n",
        home / ".netrc": "canary\n",
    }.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)
    start({"go.mod": "module a\ngo 1.90.0\n", "a.go": "package a\n", "a_test.go": "package a\n"})
    repo.write({"a.go": "package a\nvar A = 1\n"})
    script = f"go; grep -rs canary {home}; touch {newer}/new 2>/dev/null || echo read-only"
    assert outputs(attempt(rebut, script, "shell")) == ["newer\nread-only"] * 2
    repo.write({"go.mod": "module a\ngo 1.91.0\n"})
    report = review(rebut)
    assert report["verdict"] == "inconclusive" and "asks for Go 1.91.0" in str(report), report


@pytest.fixture
def serve(tmp_path):
    """Starts a module proxy that has two versions of a module, and gives its address and its requests."""
    servers = []

    def serve(module):
        folder = tmp_path / "proxy" / module / "@v"
        folder.mkdir(parents=True, exist_ok=True)
        for n in (1, 2):
            (folder / f"v1.0.{n}.info").write_text(f'{{"Version": "v1.0.{n}"}}')
            (folder / f"v1.0.{n}.mod").write_text(f"module {module}\n")
            with zipfile.ZipFile(folder / f"v1.0.{n}.zip", "w") as archive:
                archive.writestr(f"{module}@v1.0.{n}/go.mod", f"module {module}\n")
                archive.writestr(f"{module}@v1.0.{n}/rate.go", f"package rate\nconst Rate = {n}\n")
        asked = []
        handler = type(
            "Handler", (http.server.SimpleHTTPRequestHandler,), {"log_message": lambda s, *a: asked.append(s.path)}
        )
        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(handler, directory=tmp_path / "proxy")
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}", asked

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def test_each_side_gets_its_own_modules_through_the_users_proxy(start, repo, rebut, serve, tmp_path, monkeypatch):
    module = "example.invalid/rate"
    (proxy, asked), (other, strayed) = serve(module), serve(module)
    for name, value in {"GOPROXY": proxy, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}.items():
        monkeypatch.setenv(name, value)

    def require(version, cache):
        repo.write({"go.mod": f"module example.com/shop\ngo 1.19\nrequire {module} {version}\n"})
        command, variables = [QUICK_GO / "go", "mod", "download", module], {"GOMODCACHE": str(cache)}
        subprocess.run(command, cwd=repo.root, env=os.environ | variables, check=True)

    require("v1.0.1", tmp_path / "elsewhere")
    test = f'package shop\nimport ("testing"; "{module}")\nfunc TestRate(t *testing.T) {{ _ = rate.Rate }}\n'
    start({"shop.go": "package shop\n", "shop_test.go": test})
    repo.write({"shop.go": "package shop\nvar A = 1\n"})
    report = review(rebut)
    assert report["verdict"] == "inconclusive" and "`go mod download`" in str(report), report

    require("v1.0.1", tmp_path / "home/go/pkg/mod")
    require("v1.0.2", tmp_path / "elsewhere")
    repo.write({"go.env": f"GOPROXY={other}\n", "go.mod": (repo.root / "go.mod").read_text() + "toolchain go1.99.0\n"})
    asked.clear()
    report = review(rebut)
    assert report["verdict"] == "inconclusive" and "rebut allow --downloads" in str(report) and not asked, report

    configure()
    assert rebut("allow", "--downloads").code == 0
    monkeypatch.setenv("GOPRIVATE", "*.invalid")
    assert "GOPRIVATE" in str(attempt(rebut, MAIN % (module, "rate.Rate"))["head"]) and not asked
    monkeypatch.delenv("GOPRIVATE")
    assert outputs(attempt(rebut, MAIN % (module, "rate.Rate"))) == ["1", "2"]
    assert asked and all("v1.0.2" in path for path in asked) and not strayed
    assert not (tmp_path / f"home/go/pkg/mod/{module}@v1.0.2").exists()
