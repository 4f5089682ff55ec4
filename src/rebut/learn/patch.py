"""A patch that adds lines to the end of a file. It fits the bytes in the work tree, which git may store otherwise."""

import os
from collections.abc import Callable, Sequence

_CONTEXT = 3


def appending(path: str, data: bytes | None, lines: Sequence[str], mask: Callable[[str], str]) -> bytes:
    """`data` is None for a new file."""
    *whole, unended = (data or b"").split(b"\n")
    old = [line + b"\n" for line in whole] + [unended] * bool(unended)
    end = b"\r\n" if whole and whole[-1].endswith(b"\r") else b"\n"
    context, masked = old[-_CONTEXT:], mask((data or b"").decode())
    # No secret gets into the patch. git puts a hunk at the end of the file with less context too, or with none.
    while context and not masked.endswith(b"".join(context).decode()):
        context.pop(0)
    rows = [b" " + line for line in context]
    if unended and context:
        rows[-1:] = [b"-" + unended + b"\n\\ No newline at end of file\n", b"+" + unended + end]
    elif unended:
        rows.append(b"+" + end)
    rows += [b"+" + line.encode() + end for line in lines]
    # A hunk that is said to start at line 1 has to match there.
    start = len(old) - len(context) + 1 if context else max(2, len(old)) if old else 0
    count = sum(not row.startswith(b"-") for row in rows)
    header = [
        f"diff --git a/{path} b/{path}",
        *(["new file mode 100644", "--- /dev/null"] if data is None else [f"--- a/{path}"]),
        f"+++ b/{path}",
        f"@@ -{start},{len(context)} +{start + (not context)},{count} @@\n",
    ]
    return os.fsencode("\n".join(header)) + b"".join(rows)
