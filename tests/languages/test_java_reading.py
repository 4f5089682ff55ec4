"""Builds and their output, without a toolchain."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.job import Component
from rebut.core.run import Run
from rebut.git.repo import Repo
from rebut.languages.java import LANGUAGE, reports, sources
from rebut.languages.java.pom import parse
from rebut.languages.layout import layout_of
from rebut.languages.machine import Machine
from rebut.languages.side import Side
from samples.java import GRADLE_FILES, MAVEN, POMS, SOURCES, TILL, TILL_TEST, dependencies, module, name, pom

CORE, APP = Component("core", "Java"), Component("app", "Java")


@pytest.fixture
def side_of(repo, home):
    frozen = Repo(repo.root, home / "rebut")

    def side(base, head=None):
        before, after = (frozen.tree(repo.tree(repo.commit(files))) for files in (base, head))
        return Side(after, layout_of(after), Machine(frozen), before, (before, after), None)

    yield side
    frozen.close()


def collected(**files):
    return Run("failed", 1, collected={f"java-{name}": text for name, text in files.items()})


def test_a_module_runs_with_what_it_uses_and_only_the_classes_asked_for(side_of):
    side = side_of(SOURCES | POMS)
    assert (side.layout.dependents([CORE]), side.layout.dependents([APP])) == ([APP], [])
    [suite] = LANGUAGE.suites(side, [CORE, APP])
    assert suite.command == "mvn -pl ./core,./app -am test"
    for only in (TILL_TEST, "core/ > com.example.TillTest$Inner > adds[1]"):
        command = suite.launch(side.tree, [only], {}).command
        assert "-pl ./core -am" in command and "-Dtest=TillTest," in command
    assert "-Dtest=" not in suite.launch(side.tree, [TILL_TEST, "core/src/test/java/Helper.java"], {}).command


def test_where_a_script_starts(side_of):
    side, [script] = side_of(SOURCES | POMS), LANGUAGE.scripts
    for helper in ("void maintain() {}", "static void main(String[] a) {}"):
        text = f"class Fake {{ {helper} }} class Proof {{ public static void\nmain (String[] a) {{}} }}"
        assert script.command(text, side, CORE)[1][-1] == "Proof"
    for more, folder in {"": "core", "// rebut: in app": "app", "import com.example.app.Receipt;": "app"}.items():
        assert f"-pl ./{folder} " in script.command(f"package com.example;\n{more}", side, APP)[1][2]


def test_an_installed_copy_never_stands_in_for_a_module(side_of, home):
    (home / ".m2/repository").mkdir(parents=True)
    alone = {
        "core/pom.xml": pom(name("a", "core", "1")),
        "app/pom.xml": "\ufeff" + pom(name("a", "app", "1"), "&nbsp;"),
    }
    alone["app/pom.xml"] = alone["app/pom.xml"].replace("&nbsp;", dependencies(name("a", "core", "1")) + "&nbsp;")
    side = side_of(SOURCES | alone)
    [suite] = LANGUAGE.suites(side, [APP])
    assert "<module>../core/pom.xml</module>" in suite.launch(side.tree, [], {}).command
    for each in (side, side_of({}, {"core/pom.xml": None})):
        assert any("a/core/1" in mount.caches for mount in LANGUAGE.tools(each, "app").mounts)


def test_gradle_runs_the_whole_build_where_its_files_are_unclear(side_of):
    side = side_of(SOURCES | GRADLE_FILES)
    assert (side.layout.dependents([CORE]), side.layout.dependents([APP])) == ([APP], [])
    assert LANGUAGE.suites(side, [APP])[0].command == "gradle :app:test"
    side = side_of({"settings.gradle": "names.each { include it }", "core/build.gradle": "api project(other)"})
    assert CORE in side.layout.dependents([APP]) and LANGUAGE.suites(side, [APP])[0].command == "gradle test"


REPORT = """<testsuite name="com.example.TillTest">
<testcase classname="com.example.TillTest" name="adds(int[])[1]"/>
<testcase classname="com.example.TillTest" name="[1] Card@1b2c3d4e"/>
<testcase classname="com.example.TillTest" name="[1] Card@5f6a7b8c"><skipped/></testcase>
<testcase classname="com.example.TillTest" name="averages()"><error type="a.Oops" message="bad">a.Oops: bad
  at app//com.example.TillTest.averages(TillTest.java:16)
  at java.base/java.util.List.of(List.java:1)
Caused by: java.lang.ArithmeticException
  at com.example.Till.lambda$mean$0(Till.java:13)
</error></testcase></testsuite>"""


def test_a_module_that_does_not_compile_is_not_lost_among_failed_tests(side_of):
    side = side_of(SOURCES | POMS)
    [suite] = LANGUAGE.suites(side, [CORE, APP])
    steps = """[INFO] ---< com.example:core >---
[INFO] ---< com.example:app >---
[ERROR] app/src/main/java/com/example/app/Receipt.java:[5,41] cannot find symbol
[ERROR] Failed to execute goal a:b:1:compile (default-compile) on project app: Compilation failure
"""
    run = collected(reports=f"./core/target/surefire-reports/TEST-a.xml\0{REPORT}\0", steps=steps)
    cases = {case.name.replace("com.example.", ""): case for case in suite.cases(side.tree, run)}
    assert {name: case.outcome for name, case in cases.items() if not (case.is_unit and case.outcome == "passed")} == {
        "core/ > TillTest > adds[1]": "passed",
        "core/ > TillTest > [1] Card@": "passed",
        "core/ > TillTest > [1] Card@[#2]": "skipped",
        "core/ > TillTest > averages": "failed",
        "app/ > (compile)": "failed",
    }
    assert cases["core/ > TillTest > averages"].frames == [(TILL_TEST, 16), (TILL, 13)]
    assert cases["app/ > (compile)"].frames == [("app/src/main/java/com/example/app/Receipt.java", 5)]

    crashed = collected(steps="[INFO] ---< com.example:core >---\nThe forked VM terminated without saying goodbye")
    assert [case.name for case in suite.cases(side.tree, crashed) if case.outcome == "failed"] == ["core/ > (build)"]


def test_gradles_failed_tasks(side_of):
    side = side_of(SOURCES | GRADLE_FILES)
    steps = """> Task :core:test FAILED
> Task :app:compileKotlin FAILED
e: app/src/main/kotlin/Shop.kt:3:5 Unresolved reference
Execution failed for task ':core:test'.
> There were failing tests. See the results at: core/build
Execution failed for task ':app:compileKotlin'.
> Compilation error
"""
    cases = LANGUAGE.suites(side, [CORE, APP])[0].cases(side.tree, collected(steps=steps))
    failed = [(case.name, case.frames) for case in cases if case.outcome == "failed"]
    assert failed == [(":app:compileKotlin", [("app/src/main/kotlin/Shop.kt", 3)])]


@pytest.mark.parametrize(
    ("source", "more", "expected"),
    [
        ("file:core/target/classes/", "3 Initializing 'com/example/Till'(no method)", True),
        ("file:core/target/classes/", "3 Initializing 'com/example/TillTest'", False),
        ("file:[maven repository]/core.jar", "3 Initializing 'com/example/Till'", False),
    ],
)
def test_a_class_is_reached_once_the_projects_own_is_initialised(side_of, source, more, expected):
    side = side_of(SOURCES | POMS)
    run = collected(classes=f"com.example.Till source: {source}\n{more}\n")
    assert LANGUAGE.suites(side, [CORE])[0].reached(side.tree, run, {TILL: [1]}) == {TILL: expected}


def test_only_checks_that_the_build_sets_up(side_of):
    execution = "<executions><execution><id>style</id><goals><goal>check</goal></goals></execution></executions>"
    plugin = f"<plugin><artifactId>maven-checkstyle-plugin</artifactId>{execution}</plugin>"
    plugin = f"<build><plugins>{plugin}</plugins></build>"
    side = side_of(SOURCES | POMS | {"core/pom.xml": module("core", plugin)})
    [check] = LANGUAGE.checks(side, CORE, [TILL])
    assert check.command.endswith("-pl ./core org.apache.maven.plugins:maven-checkstyle-plugin:check@style")
    assert not list(LANGUAGE.checks(side, APP, ["app/pom.xml"]))


@MAVEN.marks
def test_only_a_missing_dependency_that_the_change_names_is_a_need(side_of, home):
    for file in ("org/apache/maven/plugins/x", "a/b/2/b-2.jar"):
        (home / ".m2/repository" / file).parent.mkdir(parents=True)
        (home / ".m2/repository" / file).touch()

    def using(version, own="1"):
        parts = f"<properties><b>{version}</b></properties>", dependencies(name("a", "b", "${b}"))
        return {"pom.xml": pom(name("a", "shop", own), *parts)}

    assert LANGUAGE.need(side_of(using(1), using(1, own="2")), "") is None
    assert LANGUAGE.need(side_of(using(1), using(2)), "") is None
    assert LANGUAGE.need(side_of(using(2), using(3)), "").cause == "different"
    assert LANGUAGE.need(side_of(using(2), {"pom.xml": "<project"}), "") is None


@given(st.lists(st.sampled_from([*"<>&;/\"'{}:[]\n *@.a1", "class ", "package ", "[ERROR] ", ".java"])).map("".join))
def test_no_text_breaks_a_reader(text):
    parse(text)
    reports.complaints(text)
    sources.classes_of("A.kt", text)
