from typing import Annotated

import typer

from rebut.cli import common
from rebut.core.plain import plain
from rebut.messages import Message
from rebut.setup.prune import remove_old

_PLACES = {
    "store": Message("prune.store"),
    "objects": Message("prune.objects"),
    "copies": Message("prune.copies"),
    "files": Message("prune.files"),
    "cache": Message("prune.cache"),
}


def prune(
    days: Annotated[int, typer.Option("--older-than", metavar="DAYS", help="Records used since then stay.")] = 30,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go, and remove nothing.")] = False,
    style: common.FormatOption = "text",
) -> None:
    """Remove this project's build cache and old records, except what the gate or an open review or batch needs."""
    with common.workspace() as ws:
        result = remove_old(ws, days, dry_run=dry_run)
    if style == "json":
        common.print_json(plain(result))
        return
    records = [Message("prune.records", reviews=len(result.reviews), calls=result.calls, runs=result.runs)]
    records += [Message("prune.batches", batches=result.batches)] if result.batches else []
    if sizes := [
        Message("prune.size", place=_PLACES[name], size=_size(size)) for name, size in result.bytes.items() if size
    ]:
        total = _size(sum(result.bytes.values()))
        common.say(
            Message("prune.would-remove" if dry_run else "prune.removed", records=records, total=total, sizes=sizes)
        )
    else:
        common.say(Message("prune.nothing", days=days))
    for reason in result.kept:
        common.say(Message("prune.kept", reason=reason))


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
