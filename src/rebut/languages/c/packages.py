"""Tell a header or library that the system lacks from a fault of the code."""

import posixpath
import shlex

from rebut.git.tree import Tree
from rebut.languages.c import cmake
from rebut.languages.c.manifests import CMAKE, is_build_file, is_manifest
from rebut.languages.c.outputs import build_errors
from rebut.languages.context import ProbeContext
from rebut.languages.language import Packages, in_subshell, last_group
from rebut.languages.side import Side

_HEADER = r"fatal error: (?:(\S+): No such file or directory|'(\S+)' file not found)"
_LIBRARY = r"(?:cannot find|unable to find library|library not found for) -l([\w.+-]*\w)"
_PACKAGE = (
    r'Could NOT find ([\w.+-]*\w)|configuration\s+file\s+(?:provided\s+by|for\s+package)\s+"([^"]+)"'
    r"|(?:No package|Package) '([^']+)'(?: found|.* not found)|Package (\S+) was not found in the pkg-config"
    r"|Build step for (\S+) failed|/([\w.+-]+)-(?:populate-)?gitclone\.cmake"
)
NOT_INSTALLED = (_HEADER, _LIBRARY, _PACKAGE)


class _Packages(Packages):
    def missing(self, context: ProbeContext, output: str, importer: str) -> str | None:
        errors, trees = "\n".join(build_errors(output)), (context.diff.base, context.diff.head)
        if header := last_group(_HEADER, errors):
            return header if _is_foreign(trees, header) else last_group(_PACKAGE, output) or None
        if library := last_group(_LIBRARY, errors):
            made = [f"lib{library}.", f"add_library({library} ", f"add_library({library}\t"]
            return (
                None if any(is_build_file(path) for one in trees for path in one.files_with(made)) else f"lib{library}"
            )
        return last_group(_PACKAGE, errors) or None

    def declaring(self, tree: Tree, name: str) -> list[str]:
        """Only a download has a command that is the same on every system."""
        tops = (path for path in tree.entries if posixpath.basename(path) == CMAKE and is_manifest(tree, path))
        return [path for path in tops if name.lower() in cmake.declarations(tree, posixpath.dirname(path))]

    def command(self, side: Side, manifest: str, name: str) -> str:
        return configure_command(side.tree, posixpath.dirname(manifest))


def configure_command(tree: Tree, folder: str) -> str:
    switches = (f"-D{name}=ON" for name in cmake.test_switches(tree, folder))
    return in_subshell(folder, shlex.join(["cmake", "-S", ".", "-B", "build", *switches]))


def _is_foreign(trees: tuple[Tree, Tree], header: str) -> bool:
    """Written as another project's header is, and on neither side among the project's files or their templates."""
    name, first = posixpath.basename(header), header.partition("/")[0]
    known = {part for tree in trees for path in tree.entries for part in path.split("/")}
    if "/" in header and first not in known and first not in (".", ".."):
        return True
    return known.isdisjoint((name, f"{name}.in", f"{name}.cmake")) and bool(trees[1].files_with([f"<{header}>"]))


PACKAGES = _Packages(CMAKE, "|".join(NOT_INSTALLED), "")
