"""A script in Rust. It is compiled as a test of one package, and so has that package's dependencies."""

import posixpath
import re
import shlex

from rebut.core.job import NOT_RUN, SCRATCH, Component
from rebut.core.record import dataclass
from rebut.languages.language import Script
from rebut.languages.rust.manifests import MANIFEST, Crates, crates_of, joined
from rebut.languages.rust.selection import flags, selected
from rebut.languages.rust.toml import table
from rebut.languages.side import Side
from rebut.messages import Message

_NOTE = (
    "A Rust script is one file with `fn main()` or `#[test]` functions, and panics to fail. It uses the library by its"
    " crate name, and its dependencies and dev-dependencies. For private items or a crate with no library, add the"
    " line `// rebut: inside PATH.rs` and `use super::*;`, which make the script a module of that file."
)
_NAME = "rebut_script"
_INSIDE = re.compile(r"(?m)^\W*rebut: inside (\S+)")
_SOURCE, _BUILT, _ERRORS = (f"{SCRATCH}/{name}" for name in (f"compiled/{_NAME}.rs", "built", "errors"))
# On the script's first line, so that errors keep their line numbers.
_COPY = f"""mkdir "{SCRATCH}/compiled"
{{ printf '#![allow(warnings, unused, missing_docs, unsafe_code)] '; cat "{SCRATCH}/{_NAME}.rs"; }} >"{_SOURCE}"
command -v rustc >/dev/null || {{ echo no-rust >"{NOT_RUN}"; exit 1; }}"""
_AS_TEST = "\n#[test] fn run() -> impl ::std::process::Termination { main() }\n"
# The crate's own warnings are no output of the script's.
_UNLESS_BUILT = f""" >"{_BUILT}" 2>"{_ERRORS}" || {{
  sed -n '/^error/,/^$/p' "{_ERRORS}"
  if grep -Eq '^error: (no matching package|failed to (get|download|load source))' "{_ERRORS}"; then
    echo not-downloaded >"{NOT_RUN}"
  fi
  exit 1
}}
sed -n 's/.*"executable":"\\([^"]*\\)".*/\\1/p' "{_BUILT}" | grep -- '[-][0-9a-f]\\{{16\\}}$' >"{SCRATCH}/programs"
"""
_RUN_PROGRAM = f"""program=$(grep '/{_NAME}-[^/]*$' "{SCRATCH}/programs")"""
_FIND_MODULE = f"""while read -r one; do
  if "$one" --list {_NAME}:: </dev/null | grep ': test$' >/dev/null; then program=$one; break; fi
done <"{SCRATCH}/programs"
[ -n "$program" ] || {{ echo not-compiled >"{NOT_RUN}"; exit 1; }}"""
_TEST_FLAGS = "--nocapture --test-threads=1 --quiet"


@dataclass(frozen=True)
class RustScript(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        crates, has_tests = crates_of(side.tree), bool(re.search(r"#\[[\w:]*test\b", text))
        named = _INSIDE.search(text)
        parent = joined("", named[1]) if named else None
        folder = _package(side, component, text) if parent is None else crates.holder(parent)
        if folder is None or (parent is not None and parent not in side.tree.entries):
            lines = _alone(has_tests)
        elif parent := parent or _crate_root(crates, folder, text):
            lines = _as_module(crates, folder, parent, has_tests)
        else:
            lines = _as_target(side, folder, has_tests)
        return f"{_NAME}.rs", ["/bin/sh", "-c", "\n".join([_COPY, *lines])]


def _package(side: Side, component: Component, text: str) -> str | None:
    """The component, unless the script names only another package of its workspace."""
    crates = crates_of(side.tree)
    root = crates.root(component.folder)
    own = [component.folder] if component.folder in crates.names else []
    folders = [*own, *sorted(selected(side, root)), *sorted(crates.members(root))]
    named = {folder for folder in folders if re.search(rf"\b{re.escape(crates.crate_name(folder))}::", text)}
    serving = (folder for folder in folders if named <= {folder, *crates.uses[folder]})
    return next(serving, folders[0] if folders else None)


def _crate_root(crates: Crates, folder: str, text: str) -> str | None:
    """If the script has to be a module of it."""
    library, program = crates.library(folder), posixpath.join(folder, "src/main.rs")
    is_inside = re.search(r"\bcrate::", text) or (not library and f"{crates.crate_name(folder)}::" in text)
    return library or (program if program in crates.tree.entries else None) if is_inside else None


def _alone(has_tests: bool) -> list[str]:
    program = f'"{SCRATCH}/program"'
    compiling = f'rustc --edition 2021 {"--test" * has_tests} -o {program} "{_SOURCE}"'
    return [f"{compiling} && exec {program} {_TEST_FLAGS * has_tests}"]


def _as_target(side: Side, folder: str, has_tests: bool) -> list[str]:
    crates = crates_of(side.tree)
    root, manifest = crates.root(folder), crates.manifests[folder]
    target = f'\n[[test]]\nname = "{_NAME}"\npath = "{_SOURCE}"\nharness = {str(has_tests).lower()}\n'
    target += 'edition = "2021"\n' * (table(manifest, "package").get("edition", "2015") == "2015")
    words = [*flags(side.tree, root, {folder, *selected(side, root)}), "--test", _NAME]
    adding = _append(posixpath.join(folder, MANIFEST), target)
    return [adding, _compile(root, words), _RUN_PROGRAM, _start(folder, _TEST_FLAGS * has_tests)]


def _as_module(crates: Crates, folder: str, parent: str, has_tests: bool) -> list[str]:
    root, library = crates.root(folder), crates.library(folder)
    lines = [_append(parent, f'\n#[cfg(test)]\n#[path = "{_SOURCE}"]\nmod {_NAME};\n')]
    lines += [] if has_tests else [f'printf %s {shlex.quote(_AS_TEST)} >>"{_SOURCE}"']
    if not library and (program := posixpath.join(folder, "src/main.rs")) in crates.tree.entries:
        alias = f"\n#[cfg(test)]\n#[allow(unused)]\nextern crate self as {crates.crate_name(folder)};\n"
        lines.append(_append(program, alias))
    words = [*flags(crates.tree, root, [folder]), *["--lib"] * bool(library), *["--bins"] * (parent != library)]
    return [*lines, _compile(root, words), _FIND_MODULE, _start(folder, f"{_TEST_FLAGS} {_NAME}::")]


def _append(path: str, text: str) -> str:
    return f"printf %s {shlex.quote(text)} >>{shlex.quote(f'./{path}')}"


def _compile(root: str, words: list[str]) -> str:
    command = shlex.join(["cargo", "test", "--offline", "--no-run", "--message-format=json-render-diagnostics", *words])
    return f"(cd {shlex.quote(f'./{root}')} && CI=true {command}){_UNLESS_BUILT}"


def _start(folder: str, arguments: str) -> str:
    below = shlex.quote(f"/{folder}") if folder else ""
    return f'CARGO_MANIFEST_DIR="$PWD"{below} "$program" {arguments}'


SCRIPT = RustScript(
    "rust",
    ".rs",
    "cargo",
    "//",
    note=_NOTE,
    obstacles={
        "no-rust": Message("rust.script-no-toolchain"),
        "not-downloaded": Message("rust.script-not-downloaded"),
        "not-compiled": Message("rust.script-not-compiled"),
    },
)
