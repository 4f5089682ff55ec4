"""What a script leaves for rebut in the scratch folder, and what has to happen when it ends."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

SCRATCH = Path(__file__).parents[2] / "scratch"
_MOST_REMARKS = 10
_REMARK_CHARS = 240

at_end: list[Callable[[bool], None]] = []
"""Each is told whether the script failed. The last is called first."""
_remarks: set[str] = set()


class CannotRun(BaseException):
    """The machine is at fault, not the code. No `except Exception` in a script hides that."""


def remark(text: str) -> None:
    """rebut puts it before the script's last line, also if the script is stopped."""
    line = " ".join(text.split())[:_REMARK_CHARS]
    if line in _remarks or len(_remarks) > _MOST_REMARKS:
        return
    _remarks.add(line)
    with (SCRATCH / "remarks").open("a", errors="replace") as file:
        print(line if len(_remarks) <= _MOST_REMARKS else "[further errors are left out]", file=file)


def keep_picture(name: str, data: bytes) -> None:
    folder = SCRATCH / "pictures"
    folder.mkdir(exist_ok=True)
    name = re.sub(r"\W+", "-", name.removesuffix(".png"))[:40]
    (folder / f"{len(list(folder.iterdir())):03}-{name}.png").write_bytes(data)


def give_up(code: str, said: str = "") -> NoReturn:
    (SCRATCH / "not-run").write_text(code)
    print(said, file=sys.stderr, end="\n" * bool(said))
    raise CannotRun


def environment(more: dict[str, object] | None) -> dict[str, str]:
    return dict(os.environ) | {name: str(value) for name, value in (more or {}).items()}
