"""Maven with Debian's JDK and plug-ins, and Gradle through its wrapper's download. Each has two modules."""

import os
import shutil

from samples import TOOLCHAINS, Edit, Sample

REPOSITORY, GRADLE = TOOLCHAINS / "maven-repository", TOOLCHAINS / "gradle/share/gradle-9.3.1"
HAS_MAVEN = bool(shutil.which("mvn") and shutil.which("javac")) and REPOSITORY.is_dir()
HAS_GRADLE = HAS_MAVEN and GRADLE.is_dir()
CANARY = "canary-5e1f"
TILL, TILL_TEST = "core/src/main/java/com/example/Till.java", "core/src/test/java/com/example/TillTest.java"
SOURCES = {
    ".gitignore": "target/\nbuild/\n.gradle/\n",
    TILL: """
        package com.example;

        public class Till {
            public static int total(int... prices) {
                int sum = 0;
                for (int price : prices) {
                    sum += price;
                }
                return sum;
            }

            static int mean(int... prices) {
                return java.util.Arrays.stream(prices).sum() / Math.max(prices.length, 1);
            }
        }
    """,
    TILL_TEST: """
        package com.example;

        import static org.junit.Assert.assertEquals;

        import org.junit.Test;

        public class TillTest {
            @Test
            public void adds() {
                assertEquals(5, Till.total(2, 3));
            }

            @Test
            public void averages() {
                assertEquals(3, Till.mean(2, 4));
            }
        }
    """,
    "app/src/main/java/com/example/app/Receipt.java": """
        package com.example.app;

        public class Receipt {
            public static String of(int... prices) {
                return "Total: " + com.example.Till.total(prices);
            }
        }
    """,
    "app/src/test/java/com/example/app/ReceiptTest.java": """
        package com.example.app;

        import org.junit.Assert;
        import org.junit.Test;

        public class ReceiptTest {
            @Test
            public void prints() {
                Assert.assertEquals("Total: 3", Receipt.of(3));
            }
        }
    """,
}


def name(group, artifact, version):
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"


def dependencies(*named):
    return f"<dependencies>{''.join(f'<dependency>{one}</dependency>' for one in named)}</dependencies>"


def pom(*parts):
    lines = "\n".join(parts)
    return f'<project xmlns="http://maven.apache.org/POM/4.0.0">\n<modelVersion>4.0.0</modelVersion>\n{lines}\n</project>\n'


def module(artifact, *parts):
    return pom(
        f"<parent>{name('com.example', 'shop', '1-SNAPSHOT')}</parent><artifactId>{artifact}</artifactId>", *parts
    )


_PLUGINS = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
BUILD = "".join(
    f"<plugin>{name('org.apache.maven.plugins', f'maven-{a}-plugin', v)}</plugin>" for a, v in _PLUGINS.items()
)
# Debian's Surefire waits ten seconds for each JVM that it starts, so the tests run in Maven's own.
BUILD = f"""<build><plugins>{BUILD}</plugins></build>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
<forkCount>0</forkCount></properties>"""
JUNIT = name("junit", "junit", "4.13.2") + "<scope>test</scope>"
POMS = {
    ".mvn/jvm.config": "-XX:+UseSerialGC -Xverify:none\n",
    "pom.xml": pom(
        name("com.example", "shop", "1-SNAPSHOT"),
        "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>",
        BUILD,
        dependencies(JUNIT),
    ),
    "core/pom.xml": module("core"),
    "app/pom.xml": module("app", dependencies(name("com.example", "core", "${project.version}"))),
}
GRADLE_FILES = {
    "settings.gradle": "rootProject.name = 'shop'\ninclude 'core', 'app'\n",
    "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=https\\://example.invalid/gradle-9.3.1-bin.zip\n",
    "build.gradle": """
        subprojects {
            apply plugin: 'java'
            repositories { mavenLocal() }
            dependencies { testImplementation 'junit:junit:4.13.2' }
        }
    """,
    "gradle.properties": "org.gradle.jvmargs=-XX:+UseSerialGC -Xverify:none\n",
    "core/build.gradle": "",
    "app/build.gradle": "dependencies { implementation project(':core') }\n",
}


def install_maven(root, home):
    """As if all had come through a mirror that takes a password."""
    repository = home / ".m2/repository"
    shutil.copytree(REPOSITORY, repository, copy_function=_linked)
    (repository / "junit/junit/4.13.2/_remote.repositories").write_text("junit-4.13.2.jar>former=\n")
    mirror = f"<id>work</id><mirrorOf>*</mirrorOf><url>https://me:{CANARY}@example.invalid/</url>"
    (home / ".m2/settings.xml").write_text(
        f"<settings><offline>true</offline><mirrors><mirror>{mirror}</mirror></mirrors>"
        f"<servers><server><id>work</id><password>{CANARY}</password></server></servers></settings>"
    )
    (home / ".m2/settings-security.xml").write_text(f"<settingsSecurity><master>{CANARY}</master></settingsSecurity>")
    # Java takes the home folder from the system, not from HOME.
    return {"MAVEN_OPTS": f"-Duser.home={home}"}


def _linked(source, place):
    try:
        os.link(source, place)
    except OSError:
        shutil.copy2(source, place)


def install_gradle(root, home):
    install_maven(root, home)
    unpacked = home / ".gradle/wrapper/dists/gradle-9.3.1-bin/1a2b/gradle-9.3.1"
    shutil.copytree(GRADLE, unpacked, copy_function=_linked)
    (home / ".gradle/gradle.properties").write_text(f"repositoryPassword={CANARY}\n")
    return {
        "PATH": f"{unpacked}/bin:{os.environ['PATH']}",
        "GRADLE_USER_HOME": home / ".gradle",
        "GRADLE_OPTS": f"-Dmaven.repo.local={home}/.m2/repository",
    }


_SHARED = {
    "tests": 3,
    "sound": Edit(TILL, "return sum", "return sum + 0 * (sum - sum)"),
    "broken": Edit(TILL, "sum += price", "sum = price"),
    "broken_test": "adds",
    "weakened": Edit(TILL_TEST, "assertEquals(3, Till.mean(2, 4));", "Till.mean(2, 4);"),
    "defect": Edit(TILL, "Math.max(prices.length, 1)", "prices.length"),
    "language": "java",
    "script": """package com.example;

public class Proof {
    public static void main(String[] arguments) {
        org.junit.Assert.assertTrue(new java.io.File("core").isDirectory());
        assert Till.mean() == 0;
    }
}
""",
}
MAVEN = Sample("maven", HAS_MAVEN, SOURCES | POMS, install_maven, "mvn -B -o -llr test", **_SHARED)
WITH_GRADLE = Sample(
    "gradle", HAS_GRADLE, SOURCES | GRADLE_FILES, install_gradle, "gradle --offline --no-daemon test", **_SHARED
)
SAMPLES = [MAVEN, WITH_GRADLE]
