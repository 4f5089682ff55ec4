"""From what a failed run printed to the line or command that mends it."""

import json
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from rebut.config.policy import POLICY_FILE
from rebut.core import paths
from rebut.core.run import Run
from rebut.languages.machine import Machine
from rebut.messages import Message, Text
from rebut.probes.running.packages import Package, gap_for, missing_package, missing_program
from rebut.probes.running.results import Failure
from rebut.probes.running.trial import Trial
from rebut.project.workspace import Workspace
from rebut.sandbox.options import project_names
from rebut.store import folders

# As env, Node, Go and Java say it. Python and Ruby use the same words for a program as for a file.
_NOT_STARTED = re.compile(
    r"env: ['\u2018]?([\w.+-]+)['\u2019]?: No such|spawn(?:Sync)? ([\w.+-]+) ENOENT"
    r'|exec: "([\w.+-]+)": executable file not found|Cannot run program "([\w.+-]+)"'
)
_PERHAPS_NOT_STARTED = re.compile(r"(?m)No such file or directory(?:: '| - )([\w.+-]+)'?$")
_ABSENT = re.compile(
    r"(?i)no such file|ENOENT|no module named|cannot (import|find|open|load)|not found|does not exist|FileNotFound"
    r"|(could ?n[o']t|failed to) (read|load|resolve|open|find)|no matching files|no rule to make|is not in std"
)
_NAME = re.compile(r"""(?<=['"`])[\w@./-]+(?=['"`])|[\w@.-]*[./][\w@./-]*\w""")
_INSTALLED = re.compile(r"(^|/)(node_modules|site-packages|__pycache__|\.?venv|\.\w+_cache)(/|$)")
_BUILT = re.compile(r"\.(so|dylib|pyd|node|wasm|a|o|class|jar)$|(^|/)(dist|build|target|out)(/|$)")
_NO_NETWORK = re.compile(
    r"(?i)failure in name resolution|name or service not known|ENOTFOUND\b|EAI_AGAIN|network is unreachable"
    r"|ENETUNREACH|UnknownHostException|no such host|could not resolve host|dial udp|lookup \S+ on \S+:53"
)
_NO_SERVICE = re.compile(r"(?i)connection refused|ECONNREFUSED|is the server running|can't connect to \w+ \w+ server")
_MOST_FAILURES = 50


class Remedies:
    def __init__(self, ws: Workspace, trial: Trial) -> None:
        self._ws, self._trial, self._policy = ws, trial, trial.runner.policy

    def for_caps(self, run: Run) -> list[Text]:
        """Also of the build that kept it from starting."""
        causes = set(_ids(run.detail))
        if "sandbox.stopped-after" in causes:
            return [in_policy("timeout", round(3 * self._policy.timeout + 0.5))]
        return [in_policy("memory_mb", 2 * self._policy.memory_mb)] * ("sandbox.too-much-memory" in causes)

    def for_installs(self, failures: Sequence[Failure]) -> list[Text]:
        """Packages and programs that are missing."""
        trial, packages, programs = self._trial, set[Package](), set[str]()
        for failure in failures[:_MOST_FAILURES]:
            if package := missing_package(trial.context, failure):
                packages.add(package)
            else:
                programs.update(_programs(_printed(failure)))
        found: list[Text] = [self._for_program(name) for name in sorted(programs)]
        for package in sorted(packages):
            steps = gap_for(trial.context, trial.side, {package}).steps
            found += [Message("doctor-run.install", name=package.name, command=step.command) for step in steps]
            if not (steps or any(self._ignored_as(package.name, ""))):
                found.append(Message("doctor-run.install-undeclared", name=package.name))
        return found

    def for_surroundings(self, failures: Sequence[Failure], folder: str) -> list[Text]:
        """Files, hosts and services that a run has outside the sandbox."""
        text = "\n".join(map(_printed, failures[:_MOST_FAILURES]))
        names = {name for line in text.split("\n") if _ABSENT.search(line) for name in _NAME.findall(line[:500])}
        files = sorted({file for name in names for file in self._ignored_as(name, folder)})
        secret = [file for file in files if paths.is_secret(file)]
        built = [file for file in files if _BUILT.search(file)]
        found: list[Text] = []
        if plain := [file for file in files if file not in (*secret, *built)]:
            patterns = [*self._policy.carry, *("/" + re.sub(r"([*?\[\\])", r"\\\1", file) for file in plain)]
            found.append(Message("doctor-run.carry", files=plain, how=in_policy("carry", patterns)))
        found += [Message("doctor-run.built", files=built, how=in_policy("setup", "COMMAND"))] * bool(built)
        found += [Message("doctor-run.secret", files=secret, file=POLICY_FILE)] * bool(secret)
        if _NO_NETWORK.search(text):
            found.append(Message("doctor-run.network", how=in_policy("test", "COMMAND")))
        elif _NO_SERVICE.search(text):
            found.append(Message("doctor-run.service", how=in_policy("services", [*self._policy.services, "COMMAND"])))
        return found

    def _for_program(self, name: str) -> Message:
        ws, found = self._ws, shutil.which(name)
        if not found:
            return Message("doctor-run.no-program", name=name)
        project = next(iter(project_names(ws)), str(ws.repo.root))
        saved = ws.settings.projects[project].mounts if project in ws.settings.projects else []
        mounts = dict.fromkeys([*saved, str(_mount_for(self._trial.runner.machine, Path(found).absolute()))])
        line, table = f"mounts = {_toml(list(mounts))}", f"[projects.{_toml(project)}]"
        return Message("doctor-run.mount", name=name, line=line, table=table, file=folders.settings_file())

    @cached_property
    def _ignored(self) -> list[str]:
        """A folder that holds nothing else is one entry."""
        asked = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        return [path.rstrip("/") for path in self._ws.repo.git.fields(*asked) if not _INSTALLED.search(path)]

    def _ignored_as(self, name: str, folder: str) -> Iterator[str]:
        """The ignored files, absent from a run, that a path or a module's name may stand for."""
        name = re.sub(r"^(\.\.?/)+", "", name)
        ends = {name, name.replace(".", "/").lstrip("/")}
        whole = {posixpath.join(start, end) for start in ("", folder) for end in ends}
        carried, root = paths.matcher(self._policy.carry), self._ws.repo.root
        for path in self._ignored:
            stem = re.sub(r"(?<=[^/])\.[^/]*$", "", path)
            found = [path] if any(f"/{one}".endswith(f"/{end}") for one in (path, stem) for end in ends) else []
            inner = (one for one in whole if one.startswith(f"{path}/") and ".." not in one.split("/"))
            found += [one if (root / one).exists() else path for one in inner if any(root.glob(f"{one}*"))]
            yield from (one for one in found if not (carried(one) or carried(f"{one}/") or _INSTALLED.search(one)))


def in_policy(key: str, value: object) -> Message:
    return Message("doctor-run.in-policy", line=f"{key} = {_toml(value)}", file=POLICY_FILE)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _printed(failure: Failure) -> str:
    return f"{failure.message}\n{failure.output}".strip()


def _programs(text: str) -> Iterator[str]:
    yield from filter(None, [missing_program(Failure(output=text))])
    yield from (match[match.lastindex or 0] for match in _NOT_STARTED.finditer(text))
    yield from filter(shutil.which, _PERHAPS_NOT_STARTED.findall(text))


def _mount_for(machine: Machine, program: Path) -> Path:
    """Its installation if it has one of its own, else the file alone: credentials lie beside `~/.cargo/bin`."""
    real = program.resolve()
    for prefix in (one.parent.parent for one in (real, program) if one.parent.name == "bin"):
        is_shared = machine.is_private(prefix) or prefix.name.startswith(".") or len(prefix.parts) < 3
        has_parts = any((prefix / name).is_dir() for name in ("lib", "libexec", "share"))
        if has_parts and (prefix / "bin" / program.name).exists() and not (is_shared or prefix == Path("/usr/local")):
            return prefix
    return real if real.name == program.name else program


def _ids(text: object) -> Iterator[str]:
    if isinstance(text, Message):
        yield text.id
        yield from (name for value in text.args.values() for name in _ids(value))
