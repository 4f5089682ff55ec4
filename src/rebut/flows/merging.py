"""Merge other tools' findings, with no repository and no model."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core.foreign import Foreign, is_absolute, same_file
from rebut.core.merge import Group, rank


def merge_findings(found: Sequence[Foreign]) -> tuple[list[Foreign], list[Group]]:
    """The findings in their order, each file under one name, and their groups."""
    files = {each.file for each in found if each.file}
    relative = {file for file in files if not is_absolute(file)}
    names = {file: same_file(file, relative) or file for file in files}
    named = [replace(each, file=names.get(each.file or "")) for each in found]
    return named, rank([each.remark for each in named])
