"""The roster: the built-in roles, and the user's own from a folder. One of the user's replaces a built-in one."""

from pathlib import Path

from rebut.core.errors import UserError, problem
from rebut.core.text import text_of
from rebut.messages import Message, Text
from rebut.roles.role import Role, built_in, built_in_ids, parse_role
from rebut.store.files import write_whole


class Roster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.own: dict[str, Role] = {}
        self.files: dict[str, Path] = {}
        for file in sorted(folder.glob("[!.]*.md")):
            role = _own_role(text_of(file.read_bytes(), str(file)), str(file))
            if role.id in self.own:
                cause = Message("role.same-id", first=self.files[role.id], second=file, id=role.id)
                raise UserError(problem(cause, Message("role.remove-one")))
            self.own[role.id], self.files[role.id] = role, file

    @property
    def ids(self) -> list[str]:
        return sorted({*built_in_ids(), *self.own})

    def __getitem__(self, name: str) -> Role:
        if name not in self.ids:
            raise UserError(Message("role.unknown", name=name))
        return self.own.get(name) or built_in(name)

    def save(self, source: str, name: Text) -> Role:
        """Validated first and written at one stroke, so that a bad role never replaces a good one."""
        role = _own_role(source, name)
        file = self.files.get(role.id, self.folder / f"{role.id}.md")
        if role.id not in self.files and file.exists():
            raise UserError(Message("role.file-taken", file=file))
        write_whole(file, source.encode())
        self.own[role.id], self.files[role.id] = role, file
        return role

    def create(self, source: str, name: Text) -> Role:
        """Unlike `save`, it replaces no role."""
        if (taken := parse_role(source, name).id) in self.ids:
            raise UserError(Message("role.id-taken", id=taken))
        return self.save(source, name)

    def edit(self, edited: str, version: str, source: str, name: Text) -> Role:
        """`version` is that of the text on which the edit began. With another id, it makes a new role."""
        if parse_role(source, name).id != edited or edited not in self.ids:
            return self.create(source, name)
        if self[edited].version != version:
            raise UserError(Message("role.changed-meanwhile", id=edited))
        return self.save(source, name)

    def remove(self, name: str) -> None:
        if self[name] is not self.own.get(name):
            raise UserError(Message("role.built-in", name=name))
        self.files.pop(name).unlink()
        del self.own[name]


def _own_role(source: str, name: Text) -> Role:
    role = parse_role(source, name)
    if role.access == "edit" and (role.joins or (role.id in built_in_ids() and built_in(role.id).access != "edit")):
        raise UserError(problem(Message("role.reviewer-edits", name=name), Message("role.change-access")))
    return role
