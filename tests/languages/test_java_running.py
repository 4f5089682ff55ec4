import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

from cli import configure
from projects import needs_sandbox
from samples import Edit, run_whole
from samples.java import BUILD, CANARY, JUNIT, MAVEN, SOURCES, TILL, TILL_TEST, WITH_GRADLE, dependencies, name, pom

pytestmark = needs_sandbox


def guarding(home):
    """One more check in a test: no credentials are in sight, and what it writes to the user's packages is dropped."""
    places = f"{home} ~ /proc/self/environ --exclude-dir=repository --exclude-dir=lib"
    shell = f"touch {home}/.m2/repository/written; ! grep -rls {CANARY[:-1]}[{CANARY[-1]}] {places} | grep ."
    check = f'assertEquals(0, new ProcessBuilder("sh", "-c", "{shell}").start().waitFor());'
    return Edit(TILL_TEST, "void adds() {", f"void adds() throws Exception {{\n        {check}")


@MAVEN.marks
def test_maven_with_two_modules(repo, rebut, model, home, monkeypatch):
    guarding(home).applied(repo.write(MAVEN.files).root)
    MAVEN._replace(files={}).start(repo, home, monkeypatch)
    run_whole(MAVEN, repo, rebut, model)
    assert not (home / ".m2/repository/written").exists() and not (repo.root / "core/target").exists()


@WITH_GRADLE.marks
def test_gradle_from_the_wrappers_download(repo, rebut, home, monkeypatch):
    guarding(home).applied(repo.write(WITH_GRADLE.files).root)
    WITH_GRADLE._replace(files={}).start(repo, home, monkeypatch)
    monkeypatch.setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
    WITH_GRADLE.sound.applied(repo.root)
    result = rebut("review", "--run", "--profile", "probes", "--verbose")
    assert result.code == 0 and "3 passed, 0 failed" in result.out and "PASS, tested" in result.out, result
    assert sorted(path.name for path in (home / ".gradle").iterdir()) == ["gradle.properties", "wrapper"]

    Edit("app/build.gradle", " }", "\nimplementation 'org.acme:rates:2'\n}").applied(repo.root)
    Edit("build.gradle", "mavenLocal", "mavenCentral").applied(repo.root)
    report = rebut.review("--run", "--profile", "probes")
    assert report["verdict"] == "inconclusive" and "gradle test" in str(report) and "are code" in str(report)


@contextmanager
def index(folder):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


def publish(folder, artifact, version, *parts):
    (place := folder / "org/acme" / artifact / version).mkdir(parents=True)
    (place / f"{artifact}-{version}.pom").write_text(pom(name("org.acme", artifact, version), *parts))
    with ZipFile(place / f"{artifact}-{version}.jar", "w") as jar:
        jar.writestr(f"{artifact}.txt", version)


def repositories(url, called):
    return f"<repositories><repository><id>{called}</id><url>{url}</url></repository></repositories>"


@MAVEN.marks
def test_each_side_gets_its_own_version_from_the_bases_index(repo, rebut, home, tmp_path, monkeypatch):
    with index(tmp_path / "index") as (url, asked), index(tmp_path / "other") as (other, misled):
        base = pom(
            name("com.example", "shop", "1"),
            BUILD,
            repositories(url, "team"),
            dependencies(JUNIT, name("org.acme", "rates", "1")),
        )
        files = {"pom.xml": base, TILL[5:]: SOURCES[TILL], TILL_TEST[5:]: SOURCES[TILL_TEST]}
        MAVEN._replace(files=files).start(repo, home, monkeypatch)
        # The user's mirror stands in for Maven's default repository, which a test must not reach.
        mirror = f"<mirror><id>work</id><mirrorOf>central</mirrorOf><url>{url}</url></mirror>"
        (home / ".m2/settings.xml").write_text(f"<settings><mirrors>{mirror}</mirrors></settings>")
        publish(home / ".m2/repository", "rates", "1")
        publish(
            tmp_path / "index", "rates", "2", repositories(other, "work"), dependencies(name("org.acme", "tax", "1"))
        )
        publish(tmp_path / "index", "tax", "1", f"<parent>{name('org.acme', 'all', '1')}</parent>")
        extension = f"<build><extensions><extension>{name('org.acme', 'hook', '1')}</extension></extensions></build>"
        publish(tmp_path / "index", "all", "1", "<packaging>pom</packaging>", repositories(other, "more"), extension)
        head = base.replace(name("org.acme", "rates", "1"), name("org.acme", "rates", "2")).replace(url, other)
        repo.write({"pom.xml": head})

        result = rebut("review", "--run", "--profile", "probes")
        assert result.code == 3 and "rebut allow --downloads" in result.out and not asked, result

        configure()
        assert rebut("allow", "--downloads").code == 0
        script = """class Proof { public static void main(String[] arguments) throws Exception {
            System.out.println("rates " + new String(Proof.class.getResourceAsStream("/rates.txt").readAllBytes()));
        } }"""
        tried = rebut("try", "-", "--language", "java", "--format", "json", stdin=script.encode()).json
        assert [tried[side]["output"].strip() for side in ("base", "head")] == ["rates 1", "rates 2"], tried
        assert "/org/acme/tax/1/tax-1.jar" in asked and not misled and not any("hook" in path for path in asked)
        assert not (home / ".m2/repository/org/acme/rates/2").exists()
