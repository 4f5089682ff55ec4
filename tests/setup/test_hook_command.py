"""An agent's hook starts on Windows, whichever shell reads its command."""

import shlex

import pytest

from rebut.setup.hooks.command import hook_command

SPACED = ["C:\\Users\\Ann O'Neil\\python.exe", "-m", "rebut"]
CALL = "& 'C:/Users/Ann O''Neil/python.exe' -m rebut hook"


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_plain_path_needs_no_quotes(agent):
    assert hook_command(agent, ["C:\\Users\\李\\py.exe"], "win32") == f"C:/Users/李/py.exe hook {agent}"
    assert shlex.split(hook_command(agent, SPACED, "linux")) == [*SPACED, "hook", agent]


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_powershell_is_told_to_call_a_quoted_path(agent):
    assert hook_command(agent, SPACED, "win32") == f"{CALL} {agent}"


def test_claude_s_command_is_also_one_for_git_bash():
    words = shlex.split(hook_command("claude", SPACED, "win32"))
    assert words == ["powershell", "-NoProfile", "-Command", f"{CALL} claude"]
