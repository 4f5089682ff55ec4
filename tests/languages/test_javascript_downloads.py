"""Each side gets its own packages, from the user's registry alone, and install scripts run offline."""

import base64
import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cli import configure
from projects import needs, needs_sandbox
from samples import POLICY
from samples.javascript import BERRY, IGNORED, IS_INSTALLED, install_manager, package, run

pytestmark = [needs_sandbox, needs(IS_INSTALLED, "Node's tools: see .ci/toolchains")]


class Registry(ThreadingHTTPServer):
    """It has two versions of `pad`. The install script of the second calls this server, if it can."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.asked, self.files, versions = f"http://127.0.0.1:{self.server_port}", [], {}, {}
        install = f'require("fs").writeFileSync("built", ""); fetch("{self.url}/script").catch(() => {{}});'
        for version, scripts in (("1.0.0", {}), ("2.0.0", {"postinstall": "node install.js"})):
            about, path = {"name": "pad", "version": version, "scripts": scripts}, f"/pad/-/pad-{version}.tgz"
            code = f'module.exports = "{version} " + require("fs").existsSync(__dirname + "/built");'
            data = self.files[path] = tarball(
                {"package.json": package(**about), "index.js": code, "install.js": install}
            )
            digest = base64.b64encode(hashlib.sha512(data).digest()).decode()
            dist = {
                "tarball": self.url + path,
                "integrity": f"sha512-{digest}",
                "shasum": hashlib.sha1(data).hexdigest(),
            }
            versions[version] = about | {"dist": dist, "hasInstallScript": bool(scripts)}
        times = dict.fromkeys([*versions, "modified"], "2020-01-01T00:00:00.000Z")
        self.files["/pad"] = package(
            name="pad", versions=versions, time=times, **{"dist-tags": {"latest": "2.0.0"}}
        ).encode()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        data = self.server.files.get(self.path, b"")
        self.send_response(200 if data else 404)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def tarball(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (entry := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def registries():
    with Registry() as own, Registry() as other:
        yield own, other
        own.shutdown()
        other.shutdown()


def manifests(manager, version):
    top = {"packageManager": BERRY, "dependenciesMeta": {"pad": {"built": True}}} if manager == "berry" else {}
    spec = "workspace:*" if manager in ("pnpm", "berry") else "1.0.0"
    return {
        "web/package.json": package(private=True, workspaces=["*"], **top),
        "web/app/package.json": package(name="app", version="1.0.0", dependencies={"pad": version, "lib": spec}),
    }


@pytest.mark.parametrize(
    ("manager", "lock", "locking"),
    [
        ("npm", "package-lock.json", "npm install --package-lock-only --no-audit"),
        ("pnpm", "pnpm-lock.yaml", "pnpm install --lockfile-only"),
        ("yarn", "yarn.lock", "yarn install --ignore-scripts"),
        ("berry", "yarn.lock", "yarn install --mode=update-lockfile"),
    ],
)
def test_each_side_gets_its_own_version(repo, home, rebut, monkeypatch, registries, manager, lock, locking):
    own, other = registries
    (home / ".npmrc").write_text(f"registry={own.url}/\naudit=false\n")
    (home / ".yarnrc").write_text(f'registry "{own.url}"\ndisable-self-update-check true\n')
    (home / ".yarnrc.yml").write_text(f'npmRegistryServer: "{own.url}"\nunsafeHttpWhitelist: ["127.0.0.1"]\n')
    variables = install_manager(manager, home)
    monkeypatch.setenv("PATH", variables["PATH"])
    files = {
        "web/lib/package.json": package(name="lib", version="1.0.0"),
        "web/lib/index.js": 'module.exports = "old";',
    }
    files |= {"web/pnpm-workspace.yaml": "packages: ['*']\nallowBuilds: {pad: true}\n"} if manager == "pnpm" else {}
    repo.write(
        POLICY
        | IGNORED
        | files
        | manifests(manager, "1.0.0")
        | {"web/app/index.js": 'module.exports = require("lib");'}
    )
    run(" ".join(locking.split()[:2]), repo.root / "web", home, variables)
    repo.commit()
    repo.git("checkout", "-q", "-b", "work")
    repo.write(manifests(manager, "2.0.0") | {"web/lib/index.js": 'module.exports = "new";'})
    run(locking, repo.root / "web", home, variables)

    def attempt():
        script = b'// rebut: in web/app\nconsole.log(require("pad"), require("./web/app"));'
        done = rebut("try", "-", "--language", "javascript", "--format", "json", stdin=script)
        return done.code, [(done.json[side]["detail"] or "") + done.json[side]["output"] for side in ("base", "head")]

    # Yarn 1 cannot lock without installing, so there it is the base that lacks its packages.
    code, said = attempt()
    assert code == 3 and "rebut allow --downloads" in said[manager != "yarn"], said
    configure()
    assert rebut("allow", "--downloads").code == 0
    hook = f'fetch("{other.url}/hook");'
    locked = (repo.root / "web" / lock).read_text()
    repo.write(
        {
            "web/.npmrc": f"registry={other.url}/\nignore-scripts=false\n",
            "web/.yarnrc": f'registry "{other.url}"\nyarn-path "./.pnpmfile.cjs"\n',
            "web/.yarnrc.yml": json.dumps({"npmRegistryServer": other.url, "plugins": ["./.pnpmfile.cjs"]}),
            "web/.pnpmfile.cjs": hook,
            f"web/{lock}": locked if manager == "yarn" else locked.replace(own.url, other.url),
        }
    )
    code, said = attempt()
    assert said == ["1.0.0 false old\n", f"2.0.0 {json.dumps(manager != 'yarn')} new\n"], said
    assert "/script" not in own.asked and other.asked == []
