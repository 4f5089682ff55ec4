"""`init`."""

import shutil
import tomllib
from pathlib import Path

import pytest

from cli import configure


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A PATH with git alone, so that no real agent CLI is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def test_init_finds_keys_and_programs_without_calling_any(rebut, branch, programs, monkeypatch):
    for name in ("codex", "claude", "gemini"):
        (programs / name).write_text(f"#!/bin/sh\n: > {programs}/called\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("OPENAI_API_KEY", "value-of-the-key")
    result = rebut("init", "--format", "json").json
    written = Path(result["settings"]).read_text()
    assert tomllib.loads(written)["providers"].keys() == {"openai", "codex", "claude", "gemini-cli"}
    assert "value-of-the-key" not in written and not (programs / "called").exists()
    assert all(step in rebut("init").out for step in ("rebut doctor --allow", "rebut allow"))
    assert Path(result["settings"]).read_text() == written


def test_init_keeps_what_the_settings_hold(rebut, programs, monkeypatch):
    path = configure({"openai": {"kind": "command", "command": ["mine"]}})
    before = path.read_text()
    monkeypatch.setenv("OPENAI_API_KEY", "x"), monkeypatch.setenv("GEMINI_API_KEY", "y")
    assert rebut("init", "--format", "json").json["providers"] == ["openai", "gemini"]
    assert path.read_text().startswith(before)


def test_init_with_nothing_found_points_to_host_and_can_write_a_policy(rebut, repo, programs):
    assert "--reviewer host" in rebut("init", "--policy").out
    repo.commit()
    assert ".rebut.toml" in repo.git("ls-files") and rebut.gate()["verdict"] == "pass"
