"""What every command works with: the project, its records and the user's settings."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, overload

from rebut.config.policy import Policy
from rebut.core import paths, reasons, secrets
from rebut.core.change import Covered
from rebut.core.errors import UserError
from rebut.core.plain import digest
from rebut.core.text import text_of
from rebut.core.verdict import Gap
from rebut.git.repo import Repo
from rebut.git.view import View
from rebut.messages import Message, Text
from rebut.store import folders
from rebut.store.calls import Calls
from rebut.store.consents import Consents
from rebut.store.database import Database
from rebut.store.locks import exclusive, is_held
from rebut.store.pictures import Pictures
from rebut.store.reviews import Reviews
from rebut.store.runs import Runs
from rebut.store.scripts import Scripts

if TYPE_CHECKING:
    from rebut.config.settings import Settings
    from rebut.project.invocation import Invocation
    from rebut.roles.roster import Roster


class Workspace:
    """`person` says whether someone is there to decide: at a terminal, or on a page that was started at one."""

    def __init__(self, cwd: Path | Repo, *, person: bool = False, state: Path | None = None) -> None:
        self.person = person
        self.invocation: Invocation | None = None
        state = state or folders.state_folder()
        self.repo = cwd if isinstance(cwd, Repo) else Repo(cwd, state)
        self.db = Database(state / "rebut.db")
        self.reviews = Reviews(self.db, self.repo.key)
        self.calls = Calls(self.db, self.repo.key)
        self.runs = Runs(self.db, self.repo.key)
        self.scripts = Scripts(self.db, self.repo.key)
        self.pictures = Pictures(self.repo.folder / "pictures")
        self.consents = Consents(self.db, self.repo.key)
        self._views: dict[tuple[str, str], View] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.repo.close()
        self.db.close()

    @cached_property
    def settings(self) -> "Settings":
        return load_settings()

    @cached_property
    def roster(self) -> "Roster":
        return load_roster()

    @cached_property
    def key_variables(self) -> frozenset[str]:
        """What they hold is masked everywhere, and hidden from the programs that review."""
        return key_variables(self.settings)

    @cached_property
    def keys(self) -> list[str]:
        return keys_in(self.settings)

    @overload
    def mask(self, text: str) -> str: ...
    @overload
    def mask(self, text: Message) -> Message: ...
    def mask(self, text: Text) -> Text:
        return text.altered(self.mask) if isinstance(text, Message) else secrets.mask(text, self.keys)

    def view(self, tree: str, policy: Policy) -> View:
        if (tree, policy.id) not in self._views:
            self._views[tree, policy.id] = View(self.repo.tree(tree), excluded_by(policy), self.keys)
        return self._views[tree, policy.id]

    def lock(self, thread: str, on_wait: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        """One process at a time works on a line of work."""
        return exclusive(self.repo.folder / "locks" / digest(thread), on_wait)

    def is_locked(self, thread: str) -> bool:
        return is_held(self.repo.folder / "locks" / digest(thread))

    @property
    def goes_on(self) -> bool:
        """Whether `rebut answer` has started this command. A program may repeat it once more, for the same result."""
        return bool(self.invocation and self.invocation.expected)

    def require_person(self, what: Text) -> None:
        if not self.person and not self.settings.unattended:
            raise UserError(Message("permit.needs-person", what=what, file=folders.settings_file()))


def load_settings() -> "Settings":
    from rebut.config.settings import parse_settings

    return parse_settings(*settings_text())


def key_variables(settings: "Settings") -> frozenset[str]:
    from rebut.config.forges import KNOWN, STORE_KEY

    return settings.key_variables | {STORE_KEY, *(name for site in KNOWN for name in site.key_variables)}


def keys_in(settings: "Settings") -> list[str]:
    """The longest come first, as one may hold another."""
    values = {os.environ.get(name, "").strip() for name in key_variables(settings)}.union(settings.secrets)
    return sorted((value for value in values if len(value) >= secrets.SHORTEST_KEY), key=lambda key: (-len(key), key))


def settings_text() -> tuple[str, str]:
    """With the file's name."""
    path = folders.settings_file()
    return read_text(path) if path.exists() else "", str(path)


def load_roster() -> "Roster":
    from rebut.roles.roster import Roster

    return Roster(folders.settings_file().parent / "roles")


def excluded_by(policy: Policy) -> Callable[[str], bool]:
    return paths.matcher(policy.exclude)


def unread(coverage: list[Covered]) -> list[Covered]:
    return [entry for entry in coverage if entry.status == "failed"]


def only_secrets(left_out: list[Covered]) -> list[Gap]:
    """For a work tree that equals its base but for what was not frozen. No reviewer is asked about that."""
    names = [entry.path for entry in left_out if entry.reason == reasons.SECRET_FILE]
    return [Gap(Message("coverage.only-secrets", files=names), [])] if names else []


def read_text(path: Path) -> str:
    return text_of(path.read_bytes(), str(path))
