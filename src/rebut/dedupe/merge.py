"""Merge other tools' findings, with no repository and no model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rebut.core import secrets
from rebut.dedupe.foreign import Foreign, is_absolute, masked, same_file
from rebut.dedupe.groups import Group, rank
from rebut.project.workspace import keys_in, load_settings


def merge_findings(found: Sequence[Foreign]) -> tuple[list[Foreign], list[Group]]:
    """The findings in their order, masked and with each file under one name, and their groups."""
    mask = partial(secrets.mask, known=keys_in(load_settings()))
    found = [masked(each, mask) for each in found]
    files = {each.file for each in found if each.file}
    relative = {file for file in files if not is_absolute(file)}
    names = {file: same_file(file, relative) or file for file in files}
    named = [replace(each, file=names.get(each.file or "")) for each in found]
    return named, rank([each.remark for each in named])
