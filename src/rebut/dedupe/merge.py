"""Merge other tools' findings, with no repository and no model."""

from collections.abc import Sequence
from functools import cache, partial

from rebut.core import secrets
from rebut.dedupe.foreign import Foreign, masked
from rebut.dedupe.groups import Group, rank
from rebut.dedupe.places import under_one_name
from rebut.project.workspace import keys_in, load_settings


def merge_findings(found: Sequence[Foreign]) -> tuple[list[Foreign], list[Group]]:
    """The findings in their order, masked and with each file under one name, and their groups."""
    # The same sources, files and rules come again and again.
    mask = cache(partial(secrets.mask, known=keys_in(load_settings())))
    named = [masked(each, mask) for each in under_one_name(found)]
    return named, rank([each.remark for each in named])
