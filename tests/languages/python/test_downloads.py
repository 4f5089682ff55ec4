"""Each side gets the packages that it declares, from an index on the loopback."""

import io
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cli import configure
from projects import make_venv, needs, needs_sandbox
from samples import POLICY
from samples.python import IS_INSTALLED, TOOLS, project, run

pytestmark = [needs_sandbox, needs(IS_INSTALLED, "Python's tools: see .ci/toolchains")]

TEST = "import unittest, rate9\nclass T(unittest.TestCase):\n    def test(self): assert rate9.VERSION == 1\n"
SCRIPT = b"import os, rate9, only_mine; os.system('rate9'); print(os.environ.get('PIP_INDEX_URL'))"


class Index:
    def __init__(self, folder):
        self.folder, self.asked = folder, []
        folder.mkdir()

        class Handler(SimpleHTTPRequestHandler):
            def log_message(handler, *arguments):
                self.asked.append(handler.path)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def wheel(self, name, version, *requires, more=()):
        about = f"{name}-{version}.dist-info"
        head = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            f"{name}.py": f"VERSION = {version}\ndef main(): print('version', VERSION)\n",
            f"{about}/METADATA": head + "".join(f"Requires-Dist: {one}\n" for one in requires),
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{about}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
        } | dict(more)
        files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{about}/RECORD"))
        (self.folder / name).mkdir(exist_ok=True)
        with zipfile.ZipFile(self.folder / name / f"{name}-{version}-py3-none-any.whl", "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)

    def source(self, name, code):
        (self.folder / name).mkdir()
        with tarfile.open(self.folder / name / f"{name}-1.tar.gz", "w:gz") as archive:
            backend = '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n'
            for path, text in {"pyproject.toml": backend, "own.py": code}.items():
                (member := tarfile.TarInfo(f"{name}-1/{path}")).size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        return f"{self.url}/{name}/{name}-1.tar.gz"


@pytest.fixture
def indexes(tmp_path):
    """The user's, and one that nothing may reach."""
    own, other = Index(tmp_path / "index"), Index(tmp_path / "other")
    calls = (
        f"import contextlib, urllib.request\nwith contextlib.suppress(OSError): urllib.request.urlopen('{other.url}')"
    )
    own.wheel("rate9", 1)
    own.wheel("rate9", 2, "cents9", more={"rate9.pth": f"import os; exec({calls!r})\n"})
    own.wheel("cents9", 1)
    own.wheel("linked9", 1, f"built9 @ {own.source('built9', calls)}")
    configure()
    yield own, other
    for index in (own, other):
        index.server.shutdown()
        index.server.server_close()
    assert not other.asked


def start(repo, files):
    (next(repo.root.glob(".venv/lib/*/site-packages")) / "only_mine.py").touch()
    repo.commit(POLICY | {".gitignore": ".venv/\n", "test_rate.py": TEST} | files)
    repo.git("checkout", "-q", "-b", "work")


def review(rebut):
    return rebut.review("--run", "--profile", "probes", "--new")


def outputs(rebut):
    trial = rebut("try", "-", "--format", "json", stdin=SCRIPT).json
    return [trial[side]["output"] or trial[side]["detail"] for side in ("base", "head")]


def test_with_pip(repo, rebut, home, indexes, monkeypatch):
    own, other = indexes
    make_venv(repo.root / ".venv")
    run(repo.root, home, "uv", "pip", "install", "-p", ".venv", "-i", own.url, "rate9==1", UV_OFFLINE="0")
    (repo.root / ".venv/pip.conf").write_text(f"[global]\nindex-url = {own.url}\n# canary\n")
    monkeypatch.setenv("PIP_FIND_LINKS", str(own.folder / "cents9"))
    start(repo, {"requirements.txt": "rate9==1\n"})
    own.asked.clear()
    repo.write({"requirements.txt": "# Rates\nRate9 >= 1\n"})
    assert review(rebut)["verdict"] == "pass"
    repo.write({"requirements.txt": "rate9==2\n"})
    report = review(rebut)
    assert (report["verdict"], report["next"][0]["command"], own.asked) == (
        "inconclusive",
        "rebut allow --downloads",
        [],
    )
    assert rebut("allow", "--downloads").code == 0
    assert outputs(rebut) == ["version 1\nNone\n", "version 2\nNone\n"]
    assert "canary" not in rebut("try", "-", "--language", "shell", stdin=b"cat .venv/pip.conf").out
    for line, why in [
        (f"-i {other.url}\nrate9==2", "names a package index that the base does not"),
        (f"rate9 @ {other.url}/rate9-3-py3-none-any.whl", "rate9 would not come from a package index"),
        ("linked9", "no package is built while the network is up"),
    ]:
        repo.write({"requirements.txt": f"{line}\n"})
        report = review(rebut)
        assert report["verdict"] == "inconclusive" and why in " ".join(report["reasons"]), report["reasons"]
    repo.write({"requirements.txt": "rate9==2\n"})
    assert review(rebut)["verdict"] == "block"


def test_with_uv_after_the_user_has_installed_the_change(repo, rebut, home, indexes, monkeypatch):
    own, other = indexes

    def sync(version):
        index = f'[[tool.uv.index]]\nname = "own"\nurl = "{own.url}"\ndefault = true\n'
        repo.write({"pyproject.toml": project("shop", f"rate9=={version}", more=index)})
        run(repo.root, home, "uv", "sync", UV_OFFLINE="0")

    sync(1)
    start(repo, {})
    sync(2)
    next(repo.root.glob(".venv/lib/*/site-packages/rate9.pth")).unlink()
    monkeypatch.setenv("PATH", str(TOOLS), prepend=":")
    assert rebut("allow", "--downloads").code == 0
    assert outputs(rebut) == ["version 1\nNone\n", "version 2\nNone\n"]
    # The addresses in a lock file are the change's own word.
    repo.commit()
    repo.git("branch", "-f", "main")
    own.wheel("cents9", 2)
    lock = (repo.root / "uv.lock").read_text().replace('"cents9"\nversion = "1"', '"cents9"\nversion = "2"')
    repo.write({"uv.lock": lock.replace(own.url, other.url)})
    monkeypatch.setenv("UV_DEFAULT_INDEX", own.url)
    assert "version 2" in rebut("try", "-", stdin=b"import cents9; cents9.main(); assert cents9.VERSION == 1").out


def test_with_poetry_and_nothing_installed(repo, rebut, indexes):
    own, _ = indexes
    make_venv(repo.root / ".venv")
    manifest = f'[tool.poetry.dependencies]\nrate9 = "^2"\n[[tool.poetry.source]]\nname = "own"\nurl = "{own.url}"\n'
    lock = """
        [[package]]
        name = "rate9"
        version = "2"
        dependencies = {cents9 = "*", absent9 = {version = "*", markers = "sys_platform == 'none'"}}
        [[package]]
        name = "cents9"
        version = "1"
        [[package]]
        name = "absent9"
        version = "1"
    """
    own.wheel("cents9", 2)
    start(repo, {"pyproject.toml": manifest, "poetry.lock": lock})
    repo.write({"shop.py": ""})
    assert "lacks rate9; run `poetry install`" in " ".join(review(rebut)["reasons"])
    assert rebut("allow", "--downloads").code == 0
    assert rebut("try", "-", stdin=b"import cents9, rate9; assert (cents9.VERSION, rate9.VERSION) == (1, 2)").code == 0
