"""Run a script with the helpers that it names, and end its output with one steady line if it fails."""

import ast
import re
import site
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from .outlet import CannotRun, at_end, give_up

# Playwright's log counts its attempts, which depends on how busy the machine is.
_RETRIES = re.compile(r"^(retrying|attempting|waiting \d+ms|Expect \"|Call log)")
_LOG_LINES = 8


def main(script: str, chromium: str) -> None:
    sys.argv = [script]
    # Python was started without `site`, which gives it `exit` and `quit`.
    site.setquit()
    failure: BaseException | None = None
    try:
        tree = ast.parse(Path(script).read_text(), script)
        named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        exec(compile(tree, script, "exec"), {"__name__": "__main__", "__file__": script} | _helpers(named, chromium))
    except SystemExit as stop:
        failure = stop if stop.code else None
    except BaseException as error:
        failure = error
    while at_end:
        # A failure in tidying up must not change the result, nor keep the rest from being stopped.
        with suppress(Exception, CannotRun):
            at_end.pop()(failure is not None)
    if isinstance(failure, SystemExit):
        raise failure
    if failure and not isinstance(failure, CannotRun):
        _explain(failure, script)
    sys.exit(1 if failure else 0)


def _helpers(named: set[str], chromium: str) -> dict[str, Any]:
    from .servers import serve

    helpers: dict[str, Any] = {"serve": serve}
    if "terminal" in named:
        from .terminals import Terminal

        helpers["terminal"] = Terminal
    if named & {"browse", "sync_playwright", "async_playwright"}:
        try:
            from .pages import Browser, expect
        except ImportError:
            give_up("no-playwright")
        browser = Browser(chromium or give_up("no-chromium"))
        helpers |= {"browse": browser.browse, "screenshot": browser.screenshot, "expect": expect}
    return helpers


def _explain(error: BaseException, script: str) -> None:
    if isinstance(error, SyntaxError):
        print("".join(traceback.format_exception_only(error)), end="", file=sys.stderr)
        return
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == script]
    said, has_log, log = str(error).partition("Call log:")
    log, _, snapshot = log.partition("Aria snapshot:")
    steps = dict.fromkeys(re.sub(r"^\s*(- |\d+ × )", "", line).strip() for line in log.split("\n"))
    kept = [step for step in steps if step and not _RETRIES.match(step)][:_LOG_LINES]
    lines = [*(f"line {frame.lineno}: {frame.line}" for frame in frames), *(f"    {step[:200]}" for step in kept)]
    lines += [f"    {line[:200]}" for line in snapshot.split("\n") if line.strip()][: 2 * _LOG_LINES]
    awaited = [step for step in kept if has_log and step.startswith("waiting for")][:1]
    parts = [part.strip().rstrip(".") for part in (*said.split("\n"), *awaited) if part.strip()]
    last = "; ".join(parts) or (frames[-1].line if frames else "")
    print(*lines, f"{type(error).__name__}: {last}", sep="\n", file=sys.stderr)
