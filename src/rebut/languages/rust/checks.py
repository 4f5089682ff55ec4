"""clippy and rustfmt where the project has set them up, and the commands that fill the build cache."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.language import Build, Check
from rebut.languages.rust.manifests import crates_of
from rebut.languages.rust.selection import flags, selected
from rebut.languages.rust.suite import has_tests
from rebut.languages.rust.toml import table
from rebut.languages.rust.toolchain import installed
from rebut.languages.side import Side, within

_AUTOMATION = ("*.yml", "*.yaml", "*Makefile*", "*ustfile", "*.sh")


def checks(side: Side, component: Component, changed: Sequence[str]) -> Iterator[Check]:
    crates = crates_of(side.tree)
    root, toolchain = crates.root(component.folder), installed(side.machine, side.tree, component.folder)
    if not toolchain.cargo or component.folder not in crates.manifests or not selected(side, root):
        return
    if command := _compiling(side, root):
        yield Check("cargo check", "types", root, command)
    if command := _clippy(side, root):
        yield Check("clippy", "lint", root, command)
    holders = {crates.holder(path) for path in changed if path.endswith(".rs")}
    edited = sorted(folder for folder in crates.members(root) if folder in holders)
    if edited and toolchain.has("cargo-fmt") and _has_settings(side, root, "rustfmt.toml"):
        names = [word for folder in edited for word in ("-p", crates.names[folder])]
        yield Check("rustfmt", "format", root, shlex.join(["cargo", "fmt", *names, "--", "--check"]))


def build(side: Side, component: Component) -> Build:
    root = crates_of(side.tree).root(component.folder)
    if not selected(side, root):
        return Build()
    compiling = _cargo(side, root, "test", "--no-run")
    others = filter(None, [_compiling(side, root), _clippy(side, root)])
    # CI is set as for tests, since build scripts may watch it. A check that is red has filled the cache all the same.
    return Build(warm=within(root, f"export CI=true && {compiling} && {{ {'; '.join([*others, 'true'])}; }}"))


def _cargo(side: Side, root: str, name: str, *words: str) -> str:
    return shlex.join(["cargo", name, "--offline", *flags(side.tree, root, selected(side, root)), *words])


def _compiling(side: Side, root: str) -> str:
    """Without tests, nothing else would compile the change. Fuzzing targets need a toolchain of their own."""
    is_fuzzing = table(crates_of(side.tree).manifests, root, "package", "metadata").get("cargo-fuzz")
    return "" if is_fuzzing or has_tests(side, root) else _cargo(side, root, "check", "--message-format=short")


def _clippy(side: Side, root: str) -> str:
    crates = crates_of(side.tree)
    holders = [crates.workspace(root), *(crates.manifests[folder] for folder in selected(side, root))]
    is_set_up = any(table(one, "lints", "clippy") for one in holders) or _has_settings(side, root, "clippy.toml")
    if not (is_set_up and installed(side.machine, side.tree, root).has("cargo-clippy")):
        return ""
    # It is as strict as the project's own automation has it.
    usual = _clippy_lines(side.trusted)
    targets = ["--all-targets"] * bool(re.search(r"--(all-targets|tests)\b", usual))
    denial = ["--", "-D", "warnings"] * bool(re.search(r"(-D|--deny)[ =]?warnings", usual))
    return _cargo(side, root, "clippy", "--message-format=short", *targets, *denial)


@lru_cache(maxsize=8)
def _clippy_lines(tree: Tree) -> str:
    texts = (tree.text(path) or "" for path in tree.files_with(["clippy"], *_AUTOMATION))
    return "\n".join(line for text in texts for line in re.findall(r"(?m)^[^#\n]*\bcargo\b.* clippy\b.*", text))


def _has_settings(side: Side, root: str, name: str) -> bool:
    folders = {above for folder in selected(side, root) for above in ancestors(posixpath.join(folder, name))}
    return any(side.has(folder, file) for folder in folders for file in (name, f".{name}"))
