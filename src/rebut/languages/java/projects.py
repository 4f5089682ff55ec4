"""The projects of Gradle builds. Their build files are code, so what is unclear in them counts as a use."""

import posixpath
import re
from functools import cached_property, lru_cache

from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.java.pom import folder_at

_FILE = re.compile(r"(?:(.*)/)?(build|settings)\.gradle(\.kts)?")
_REFERENCE = re.compile(r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?(?:["']([\w:.-]+)["']\s*[,)])?|\bprojects\.([\w.]+)""")


class Projects:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        found = [match for path in tree.entries if (match := _FILE.fullmatch(path))]
        self.folders = {match[1] or "" for match in found}
        self._settings = {match[1] or "": tree.text(match[0]) or "" for match in found if match[2] == "settings"}

    def root(self, folder: str) -> str:
        """The nearest folder with settings. `buildSrc` belongs to the build around it."""
        folder = re.sub(r"(^|/)buildSrc(/.*)?$", "", folder)
        return next((one for one in (folder, *ancestors(folder)) if one in self._settings), folder)

    def members(self, root: str) -> list[str]:
        return sorted(folder for folder in self.folders if self.root(folder) == root)

    def path(self, folder: str) -> str | None:
        """Such as `:libs:core`. None for the root, and where the settings do not plainly say so."""
        root = self.root(folder)
        settings, name = self.settings(root), posixpath.relpath(folder or ".", root or ".").replace("/", ":")
        is_plain = not re.search(r"projectDir|(?<!rootProject)\.name\s*=|\bif\b", settings)
        included = re.findall(r"""["']:?([\w:.-]+)["']""", re.sub(r"//.*|rootProject.*|(?s:/\*.*?\*/)", "", settings))
        return f":{name}" if is_plain and name in included else None

    def settings(self, root: str) -> str:
        return self._settings.get(root, "")

    def own_text(self, folder: str) -> str:
        names = ("build.gradle", "build.gradle.kts")
        return "\n".join(self._tree.text(posixpath.join(folder, name)) or "" for name in names)

    @cached_property
    def _scripts(self) -> list[str]:
        return [path for path in self._tree.entries if path.endswith((".gradle", ".gradle.kts"))]

    def shared_text(self, root: str) -> str:
        """Of the scripts and convention plug-ins that any project may apply."""
        inside = (path for path in self._scripts if not root or path.startswith(f"{root}/"))
        return "\n".join(self._tree.text(path) or "" for path in inside if not _FILE.fullmatch(path))

    def whole_text(self, root: str) -> str:
        return "\n".join([*map(self.own_text, self.members(root)), self.shared_text(root)])

    def uses(self, folder: str) -> set[str]:
        root = self.root(folder)
        if folder != root:
            # A project may configure those below it.
            above = {one for one in ancestors(folder) if one in self.folders and self.root(one) == root}
            return {root, *above, *self._named(root, self.own_text(folder))}
        included = re.findall(r"""includeBuild\s*\(?\s*["']([^"']+)""", self.settings(root))
        found = {member for path in included for member in self.members(folder_at(root, path))}
        found |= {member for member in self.members(root) if "buildSrc" in member.split("/")}
        return found | self._named(root, self.own_text(root) + self.shared_text(root))

    def _named(self, root: str, text: str) -> set[str]:
        members = self.members(root)
        known = {_letters(posixpath.relpath(one or ".", root or ".")): one for one in members}
        named = [known.get(_letters(path or accessor) or "?") for path, accessor in _REFERENCE.findall(text)]
        return set(members) if None in named else {one for one in named if one is not None}


def _letters(name: str) -> str:
    """The same for the folder `my-libs/core`, the path `:my-libs:core` and the accessor `myLibs.core`."""
    return re.sub(r"[\W_]", "", name).lower()


@lru_cache(maxsize=8)
def projects_of(tree: Tree) -> Projects:
    return Projects(tree)


def is_gradle(tree: Tree, folder: str) -> bool:
    """Where both could build a folder, the wrapper says which one the project uses."""
    projects = projects_of(tree)
    if folder not in projects.folders or posixpath.join(folder, "pom.xml") not in tree.entries:
        return folder in projects.folders
    gradlew, mvnw = (posixpath.join(projects.root(folder), name) in tree.entries for name in ("gradlew", "mvnw"))
    return gradlew and not mvnw
