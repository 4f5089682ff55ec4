"""Run git without the variables that a hook sets, and without settings that run programs or write into `.git`."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from rebut.core.errors import UserError, problem
from rebut.messages import Message

# These say where git and the user's own settings are. Freezing needs the settings: autocrlf and filters shape the id.
_KEPT = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_", "GIT_CEILING_DIRECTORIES")
# A partial clone fetches from its remote, in the user's own way.
_KEPT_FOR_FETCHING = ("GIT_ASKPASS", "GIT_PROXY_COMMAND", "GIT_ALLOW_PROTOCOL")
_OVERRIDES = (
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    f"core.hooksPath={os.devnull}",
    "gc.auto=0",
    "maintenance.auto=false",
    "color.ui=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "submodule.recurse=false",
)


class GitError(UserError):
    def __init__(self, command: str, stderr: bytes) -> None:
        lines = [line for line in stderr.decode(errors="replace").splitlines() if not line.startswith("warning:")]
        self.detail = lines[0].removeprefix("fatal: ").removeprefix("error: ") if lines else "no message"
        said = self.detail if lines else Message("channel.no-message")
        remedy = Message("git.reach-promisor" if b"from promisor remote" in stderr else "git.mend")
        super().__init__(problem(Message("git.failed", command=command, said=said), remedy))


class Git:
    def __init__(self, cwd: Path, env: Mapping[str, str] | None = None, settings: tuple[str, ...] = ()) -> None:
        self.cwd, self._extra, self._settings = cwd, dict(env or {}), settings
        self._env = {
            **{key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key.startswith(_KEPT)},
            **{key: os.environ[key] for key in _KEPT_FOR_FETCHING if key in os.environ},
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LANGUAGE": "en",
            **self._extra,
        }

    def with_env(self, **env: str) -> "Git":
        return Git(self.cwd, self._extra | env, self._settings)

    def with_settings(self, *settings: str) -> "Git":
        return Git(self.cwd, self._extra, (*self._settings, *settings))

    def start(self, *args: str, stderr: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        options = [part for setting in (*_OVERRIDES, *self._settings) for part in ("-c", setting)]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *options, *args], cwd=self.cwd, env=self._env, stdin=pipe, stdout=pipe, stderr=stderr
            )
        except FileNotFoundError:
            raise UserError(problem(Message("git.not-found"), Message("git.install"))) from None

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        process = self.start(*args, stderr=subprocess.PIPE)
        out, err = process.communicate(stdin)
        if process.returncode not in ok:
            raise GitError(args[0], err)
        return out

    def line(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        try:
            return self.line(*args)
        except GitError:
            return None

    def fields(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.run(*args, stdin=stdin, ok=ok)).split("\0")[:-1]


def nul_joined(items: list[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))
