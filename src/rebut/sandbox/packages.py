"""Prepare a side's packages in rebut's cache: download them with the network, then finish without it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from rebut.config.policy import RunPolicy
from rebut.core.job import CannotRunError, Job
from rebut.core.network import CERTIFICATE_VARIABLES, PROXY_VARIABLES
from rebut.core.record import dataclass
from rebut.languages.need import Recipe
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text
from rebut.sandbox.cache import Cache
from rebut.sandbox.copy import encoded, put
from rebut.sandbox.environment import recipe_key
from rebut.sandbox.isolation import new_folders
from rebut.sandbox.launch import Launcher


@dataclass(frozen=True)
class Downloader:
    cache: Cache
    launcher: Launcher
    is_allowed: Callable[[], bool]
    mask: Callable[[str], str]
    tell: Callable[[Text], None]

    @contextmanager
    def prepared(self, recipe: Recipe) -> Iterator[Tools]:
        with self.cache.entry(recipe_key(recipe)) as entry:
            yield recipe.tools(entry.make(partial(self._prepare, recipe)) / "packages")

    def _prepare(self, recipe: Recipe, entry: Path) -> None:
        if not self.is_allowed():
            raise CannotRunError(Message("sandbox.downloads-revoked"))
        self.tell(Message("sandbox.downloading"))
        (folder := entry / "packages").mkdir()
        for path, text in recipe.files.items():
            put(folder, path, encoded(text))
        self._step(folder, recipe.download, recipe.manager + _network() + recipe.settings, network=True)
        if recipe.finish:
            self._step(folder, recipe.finish, recipe.manager, network=False)

    def _step(self, folder: Path, command: str, tools: Tools, *, network: bool) -> None:
        caps = self.launcher.policy
        launcher = replace(self.launcher, policy=RunPolicy(timeout=caps.timeout, memory_mb=caps.memory_mb))
        with new_folders(folder) as folders:
            job = Job("", ["/bin/sh", "-c", command], services=False)
            run = launcher.launch(job, replace(folders, copy=folder, network=network), tools, self.mask)
        if run.outcome != "passed":
            last = " ".join(run.output.strip().split("\n")[-3:])[-300:]
            raise CannotRunError(
                Message(
                    "sandbox.download-failed" if network else "sandbox.install-failed", summary=run.summary, last=last
                ),
                run.output,
            )


def _network() -> Tools:
    """How this machine reaches the outside."""
    variables = {name: os.environ[name] for name in (*PROXY_VARIABLES, *CERTIFICATE_VARIABLES) if os.environ.get(name)}
    files = (Path(variables[name]) for name in CERTIFICATE_VARIABLES if name in variables)
    wanted = [file for file in files if file.is_absolute() and (file.is_file() or any(file.glob("*.0")))]
    return Tools([Mount(file) for file in wanted if not file.is_relative_to("/etc/ssl/certs")], variables=variables)
