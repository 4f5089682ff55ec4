"""Rust, with Cargo."""

from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.language import Language, Packages, last_group
from rebut.languages.rust import checks, environment, manifests, need, output, script, suite
from rebut.languages.rust.disabling import DISABLING
from rebut.languages.rust.syntax import ANALYSIS


class _Packages(Packages):
    def missing(self, context: ProbeContext, output: str, importer: str) -> str | None:
        """Cargo asks only for what is declared, if only by another package."""
        return last_group(self.not_installed, output) or None

    def declaring(self, tree: Tree, name: str) -> list[str]:
        return super().declaring(tree, name) or tree.files_with([f'"{name}"'], f"*{manifests.LOCK}")


LANGUAGE = Language(
    "Rust",
    manifest=r"Cargo\.toml",
    is_manifest=manifests.is_manifest,
    settings=r"Cargo\.lock|rust-toolchain(\.toml)?|\.?(clippy|rustfmt)\.toml",
    compiles=manifests.compiles,
    needs=manifests.needs,
    embeds=manifests.embeds,
    test_files=r"(^|[/_])tests\.rs$",
    tools=environment.tools,
    need=need.need,
    packages=_Packages(manifests.MANIFEST, environment.NOT_DOWNLOADED, "cargo fetch"),
    build=checks.build,
    suites=suite.suites,
    read_output=output.read_output,
    checks=checks.checks,
    scripts=[script.SCRIPT],
    disabling=DISABLING,
    analysis=ANALYSIS,
    debug_output=r"^[^/\"]*\bdbg!\(",
)
