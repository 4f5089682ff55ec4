"""A hook's command, in the words of the shell that its agent runs it with."""

import re
import shlex
import sys


def hook_command(agent: str, launcher: list[str], platform: str = sys.platform) -> str:
    program, arguments = launcher[0], [*launcher[1:], "hook", agent]
    if platform != "win32":
        return shlex.join([program, *arguments])
    program = program.replace("\\", "/")
    if re.fullmatch(r"[\w:/.+-]+", program):
        # Every shell reads this alike.
        return " ".join([program, *arguments])
    # To PowerShell, a quoted path is only a string until `&` calls it. It takes curly quotes for straight ones.
    quoted = re.sub(r"['‘’‚‛]", r"\g<0>\g<0>", program)
    call = " ".join([f"& '{quoted}'", *arguments])
    if agent != "claude":
        return call
    # Claude Code takes Git Bash where it finds it, and else PowerShell. Both expand these signs in double quotes.
    is_expanded = re.search(r"[$`“”„]", program)
    return shlex.join([program, *arguments]) if is_expanded else f'powershell -NoProfile -Command "{call}"'
