"""What a path says about a file. Paths are relative to the repository's root and use `/`."""

import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

# The registry of languages. Those in one row share their tools, which `rebut.languages.KEY` describes if it exists.
LANGUAGES = {
    "python": {"Python": "py pyi"},
    "javascript": {"JavaScript": "js jsx mjs cjs", "TypeScript": "ts tsx mts cts", "Vue": "vue", "Svelte": "svelte"},
    "go": {"Go": "go"},
    "rust": {"Rust": "rs"},
    "java": {"Java": "java", "Kotlin": "kt kts", "Scala": "scala"},
    "c": {"C": "c h", "C++": "cc cpp cxx hh hpp", "Objective-C": "m mm"},
    "csharp": {"C#": "cs"},
    "swift": {"Swift": "swift"},
    "ruby": {"Ruby": "rb"},
    "php": {"PHP": "php"},
    "perl": {"Perl": "pl pm"},
    "lua": {"Lua": "lua"},
    "dart": {"Dart": "dart"},
    "elixir": {"Elixir": "ex exs"},
    "haskell": {"Haskell": "hs"},
    "zig": {"Zig": "zig"},
    "r": {"R": "r"},
    "shell": {"Shell": "sh bash zsh"},
    "powershell": {"PowerShell": "ps1"},
    "sql": {"SQL": "sql"},
    "terraform": {"Terraform": "tf"},
}
_BY_SUFFIX = {f".{end}": name for row in LANGUAGES.values() for name, ends in row.items() for end in ends.split()}
SYNTAX_RULES = ".rebut/rules/"

_TEST = (
    r"(^|/)(tests?|__tests__|testdata|spec)/|(^|/)(test_[^/]*|conftest|tests?)\.py$"
    r"|_(test|spec)\.\w+$|\.(test|spec)\.\w+$"
)
_DOCS = (
    r"\.(md|markdown|rst|adoc|png|jpe?g|gif|webp|pdf)$|^docs?/(?!.*(requirements|constraints|cmakelists)).*\.(txt|svg)$"
    r"|(^|/)(readme|changelog|changes|news|authors|licen[cs]e|notice)(\.txt)?$"
)
_SECRET = (
    r"(^|/)(\.env([._ -][^/]+)?|[^/]+\.env(\.[^/]+)?|env\.(local|dev|development|test|qa|staging|prod|production)"
    r"|\.envrc([._-][^/]+)?|\.dev\.vars(\.[^/]+)?|\.flaskenv|\.secrets?([._-][^/]+)?|(\.envs?|\.secrets)/.+"
    r"|secrets/([^/]+/)*([^/.]+|[^/]+\.txt)|[^/]*(passwords?|secrets?|[_-]token|api[_-]?key)\.txt"
    r"|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.my\.cnf|\.s3cfg|\.boto|\.dockercfg"
    r"|\.vault[_-](token|pass[^/]*)|kubeconfig|\.docker/config\.json|\.kube/config|credentials"
    r"|id_(rsa|dsa|ecdsa|ed25519)(?![^/]*\.pub$)([._-][^/]+)?"
    r"|([^/]+[._-])?(secrets?|credentials)([._-][^/]+)?(?<!baseline)\.(json|ya?ml|toml|ini|properties|conf|tfvars))$"
    r"|\.(pem|key|p12|pfx|ppk|p8|jks|keystore|tfstate)$"
)
_BACKUP = r"(~|\.(bak|backup|old|orig|save|sw[op]))$"
_TEMPLATE = r"[._-](example|sample|template|dist|schema)(\.\w+)?$"
# Workflows, playbooks and templates are often named for the secrets that they handle.
_STEPS = r"(^|/)(workflows|actions|pipelines|\.gitlab/ci|playbooks|tasks|handlers|templates)/.*\.ya?ml$"
_MEDIA = (
    r"\.(png|jpe?g|gif|webp|avif|heic|bmp|tiff?|ico|icns|psd|pdf|woff2?|[ot]tf|ttc|eot"
    r"|mp[34]|m4a|wav|ogg|opus|flac|webm|mov|avi|mkv)$|(^|/)(\.DS_Store|Thumbs\.db|\.coverage)$"
    r"|(^|/)(__pycache__/[^/]+\.pyc|\.[^/]+\.sw[op])$"
)
# Prose in such a folder is likely to be a program's input.
_INPUT = (
    r"(^|/)(src|lib|app|prompts?|skills?|roles|agents|commands|instructions|templates?)/"
    r"|(prompt|instructions|system)[^/]*$"
)
_ABOUT = r"(^|/)(readme|changelog|contributing)[^/]*$|^docs?/"
_LOCK = (
    r"\.lockb?$|(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|packages\.lock\.json"
    r"|pylock(\.[^/]+)?\.toml|gradle\.lockfile)$"
)
_GENERATED = r"\.min\.(js|css)$|\.(js|css)\.map$|_pb2(_grpc)?\.pyi?$|\.pb\.(go|cc|h)$"
_AGENT = (
    r"^((agents|agents\.override|claude|claude\.local|gemini|copilot-instructions)\.md"
    r"|\.(claude|codex|gemini|agents|cursor|cursorrules|windsurfrules|mcp\.json))$"
)
# The name of a rule file, below the folder that it is for.
_RULES = (
    r"(^|/)((AGENTS|AGENTS\.override|CLAUDE|GEMINI|REVIEW|TECH)\.md|\.cursorrules"
    r"|\.claude/CLAUDE\.md|\.cursor/BUGBOT\.md|\.github/copilot-instructions\.md"
    r"|\.claude/rules/.+\.md|\.cursor/rules/.+\.mdc?|\.github/instructions/.+\.instructions\.md)$"
    # Where file names ignore case, agents read these too. Further down, such a name is more often a manual's page.
    r"|^(?i:(agents|claude|gemini)\.md)$"
)


def language(path: str) -> str | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1].lower())


def without_package(path: str) -> str:
    """The folders of a Java package, such as `com/example`, say nothing about the part that a file plays."""
    if not path.endswith((".java", ".kt", ".scala")):
        return path
    return re.sub(r"((?:^|/)src/\w+/(?:java|kotlin|scala)/).*/", r"\1", path)


def is_test(path: str) -> bool:
    return bool(re.search(_TEST, without_package(path)))


def is_docs(path: str) -> bool:
    """Prose and pictures, but none that a test, a build or an agent takes as input."""
    steers = any(steers_agents(name) or name.startswith(".") or name == "SKILL.md" for name in path.split("/"))
    loaded = re.search(_INPUT, path, re.IGNORECASE) and not re.search(_ABOUT, path, re.IGNORECASE)
    is_input = steers or is_test(path) or (loaded and not is_media(path))
    return bool(re.search(_DOCS, path, re.IGNORECASE)) and not is_input


def is_secret(path: str) -> bool:
    path = re.sub(_BACKUP, "", path)
    named = re.search(_SECRET, path, re.IGNORECASE)
    return bool(named) and not (re.search(_TEMPLATE, path) or re.search(_STEPS, path) or language(path))


def is_shell_environment(path: str) -> bool:
    """A file of secrets that is also a script, which direnv runs."""
    return posixpath.basename(path).startswith(".envrc") and is_secret(path)


def is_media(path: str) -> bool:
    """Pictures, fonts, sound and the caches of common tools: the only binary files that cannot hold behaviour."""
    return bool(re.search(_MEDIA, path, re.IGNORECASE))


def is_lock(path: str) -> bool:
    return bool(re.search(_LOCK, path))


def is_generated(path: str) -> bool:
    return bool(re.search(_GENERATED, path))


def steers_agents(name: str) -> bool:
    """Whether a coding agent obeys a file or folder of this name when it finds one."""
    return bool(re.match(_AGENT, name, re.IGNORECASE))


def is_rule_file(path: str) -> bool:
    """Whether a project writes its standards for code into a file of this name."""
    return rule_folder(path) is not None


def rule_folder(path: str) -> str | None:
    """The folder that a rule file is for, which is `""` for the top."""
    found = re.search(_RULES, path)
    return path[: found.start()] if found else None


def is_syntax_rule(path: str) -> bool:
    """Whether it is a file of the project's own ast-grep rules."""
    return path.startswith(SYNTAX_RULES) and path.endswith((".yml", ".yaml"))


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of paths against patterns written as in `.gitignore`."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    valid: list[str] = []
    for pattern in patterns:
        # As in git, a pattern that makes no sense matches nothing.
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([pattern])
            valid.append(pattern)
    return GitIgnoreSpec.from_lines(valid).match_file
