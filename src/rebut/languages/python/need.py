"""Whether the user's packages serve one side of a change, and which it lacks."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rebut.git.tree import Tree
from rebut.languages.need import Cause, Need, Recipe
from rebut.languages.python import declared, recipe
from rebut.languages.python.declared import MAIN, Pin, Wanted
from rebut.languages.python.environment import install_command
from rebut.languages.python.import_path import used_folders
from rebut.languages.python.installed import Installed, installed
from rebut.languages.python.interpreters import read
from rebut.languages.python.manifests import lock_of
from rebut.languages.python.remembered import remembered
from rebut.languages.python.runners import runner_of, start_of, test_files
from rebut.languages.side import Side

Groups = dict[tuple[str, str], frozenset[Wanted]]
"""By folder and group."""


@remembered
def need(side: Side, folder: str) -> Need | None:
    has, folders, lock = installed(side, folder), _sharing(side, folder), lock_of(side.tree, folder)
    own, sides = _groups(side.tree, folders, has), [_groups(tree, folders, has) for tree in side.compared]
    before, after = ({one for group in groups.values() for one in group} for groups in sides)
    changed = {one.name for one in before ^ after} | _repinned(side, folder)
    always = declared.always(side, folder)
    lacks = [not has.has(one.name) for one in always if one.name not in changed]
    lacks_runner = not has.has("pytest") and runner_of(side, folder) == "pytest"
    lacks_runner = lacks_runner and bool(test_files(side.tree, side.layout, folder))
    is_bare = (bool(lacks) and all(lacks)) if has.is_environment else any(lacks) or lacks_runner
    if not changed and not is_bare:
        return None
    direct = [one for key, group in own.items() if _is_in_use(key[1], group, has, changed, is_bare) for one in group]
    limits = [one for key, group in own.items() if key[1] == "constraints" for one in group]
    pinned = declared.pins(side.tree, lock) if lock else {}
    # What the user has is in use, whichever group it came with.
    present = [Wanted(name) for name in changed if name in has.distributions and name in pinned]
    direct += [one for group in own.values() for one in group if one.name in changed and has.has(one.name)]
    direct = [one for one in direct if one.applies(has.version)]
    if is_bare and lacks_runner and all(one.name != "pytest" for one in direct):
        direct.append(Wanted("pytest"))
    locked, loose = _by_lock([*direct, *present], pinned, has.version, is_flat=bool(lock and "Pipfile" in lock))
    local = declared.own_names(side)
    exact, free = (
        [one for one in ones if one.name not in local and not _is_served(one, has, changed)] for ones in (locked, loose)
    )
    unserved = [one for one in (*exact, *free) if one.name in changed]
    if not unserved and not (is_bare and (exact or free)):
        return None
    cause: Cause = "different" if any(has.has(one.name) for one in unserved) else "missing" if unserved else "absent"
    limits += [one for one in (*direct, *locked) if not one.origin and one.name not in local]
    limits = [one for one in limits if one.applies(has.version)]
    made = recipe.recipe(side, folders[0], folders, exact, free, limits)
    command = install_command(side, folder)
    return Need(cause, command, made) if isinstance(made, Recipe) else Need(cause, command, None, made)


def _sharing(side: Side, folder: str) -> list[str]:
    """Those whose dependencies one run needs: it, the others that run with it, and what they use."""
    others = [one.folder for one in side.layout.of("Python")]
    start = start_of(side, folder)
    together = sorted({folder, *(one for one in others if start_of(side, one) == start)})
    roots = [one for one in others if lock_of(side.tree, folder) == f"{one}/uv.lock".lstrip("/")]
    used = [one for member in together for one in used_folders(side, member)]
    return list(dict.fromkeys([*together, *roots, *used]))


def _groups(tree: Tree, folders: list[str], has: Installed) -> Groups:
    return {
        (folder, name): frozenset(one.as_in(has) for one in group)
        for folder in folders
        for name, group in declared.groups(tree, folder).items()
    }


def _repinned(side: Side, folder: str) -> set[str]:
    locks = [(tree, lock_of(tree, folder)) for tree in side.compared]
    if len({lock and tree.oid(lock) for tree, lock in locks}) == 1:
        return set()
    before, after = (
        {
            (name, pin.wanted.versions, pin.wanted.origin)
            for name, pins in declared.pins(tree, lock).items()
            for pin in pins
        }
        if lock
        else set()
        for tree, lock in locks
    )
    return {name for name, _, _ in before ^ after}


def _is_in_use(name: str, group: frozenset[Wanted], has: Installed, changed: set[str], is_bare: bool) -> bool:
    """An extra or a group is if the user installed it. Where that cannot be seen, its name says."""
    if name in (MAIN, "constraints"):
        return name == MAIN
    others = [has.has(one.name) for one in group if one.name not in changed and one.applies(has.version)]
    return all(others) if others and not is_bare else declared.is_for_tests(name)


def _by_lock(
    direct: list[Wanted], pinned: dict[str, list[Pin]], python: str, is_flat: bool
) -> tuple[list[Wanted], list[Wanted]]:
    """The pins that these lead to, and those of them that the lock does not serve."""
    locked: dict[Wanted, None] = {}
    loose, queue = [], [*direct, *(Wanted(name) for name in pinned if is_flat)]
    seen = set(queue)
    for wanted in queue:
        pin = next((pin for pin in pinned.get(wanted.name, ()) if pin.wanted.applies(python)), None)
        # A lock that was not brought up to date says nothing about this requirement.
        if wanted in direct and not (pin and _allows(wanted.versions, pin.wanted.versions.lstrip("="))):
            loose += [wanted] * (bool(pin) or wanted.name not in pinned)
        elif pin:
            locked |= {} if pin.wanted.origin == "." else {pin.wanted: None}
            used = {one for extra, one in pin.uses if extra in (MAIN, *wanted.extras) and one.applies(python)}
            queue += sorted(used - seen)
            seen |= used
    return [one for one in locked if all(one.name != other.name for other in loose)], loose


def _allows(versions: str, version: str) -> bool:
    from packaging.specifiers import SpecifierSet

    with suppress(ValueError):
        return SpecifierSet(versions).contains(version, prereleases=True)
    return True


def _is_served(wanted: Wanted, has: Installed, changed: set[str]) -> bool:
    if not (found := has.distributions.get(wanted.name)):
        return has.has(wanted.name)
    if wanted.origin:
        last = re.split(r"[@#/]", re.sub(r"#(egg|subdirectory)=.*", "", wanted.origin).rstrip("/"))[-1]
        return wanted.name not in changed or last in found.origin
    if not _allows(wanted.versions, found.version):
        return False
    return all(has.has(one.name) for one in _brought(read(found.about / "METADATA"), wanted.extras, has.version))


def _brought(metadata: str, extras: Iterable[str], python: str) -> Iterator[Wanted]:
    for extra in extras:
        asks = rf"""extra *== *["']{extra.replace("-", "[-_.]")}["']"""
        for text in re.findall(rf"(?m)^Requires-Dist: (.*{asks}.*)", metadata):
            wanted = declared.parse(re.sub(asks, 'extra == ""', text))
            yield from [wanted] if wanted and wanted.applies(python) else ()
