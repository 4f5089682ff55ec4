"""Screenshots in reports."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import PurePath

from rebut.core.report import Report
from rebut.core.run import Picture, Run

Locate = Callable[[Picture], PurePath | None]
"""Where the reader can open a picture. None if nowhere."""


def nowhere(picture: Picture) -> None:
    return None


def file_name(picture: Picture) -> str:
    """For a copy outside the store. A script chose the picture's name."""
    words = re.findall("[a-z0-9]+", re.sub(r"\.(png|jpe?g)$", "", picture.name.lower()))
    return f"{'-'.join(words)[:40].rstrip('-') or 'screenshot'}-{picture.id[:8]}{PurePath(picture.id).suffix}"


def before_and_after(base: Run | None, head: Run | None) -> list[Picture]:
    """The head's last picture, after its counterpart on the base if there is one."""
    if not head or not head.pictures:
        return []
    after, before = head.pictures[-1], base.pictures if base else []
    return [*([each for each in before if each.name == after.name] or before)[-1:], after]


def distinct(run: Run) -> list[Picture]:
    """Its pictures, without those that look just like the one before."""
    return [next(same) for _, same in groupby(run.pictures, key=lambda picture: picture.id)]


def without_mentions(text: str, run: Run) -> str:
    """The run's output, or a part of it, for where its pictures are shown beside it."""
    for picture in run.pictures:
        text = re.sub(rf"(?m)^{re.escape(picture.mention)}$\n?| ?{re.escape(picture.mention)}", "", text)
    return text.strip("\n")


def pictures_in(report: Report) -> list[Picture]:
    runs = [run for claim in report.claims for run in (claim.base, claim.head)]
    runs += [run for f in report.findings if (p := f.proof) for run in (p.base, p.head, p.patched, p.latest)]
    return list(dict.fromkeys(picture for run in runs if run for picture in run.pictures))
