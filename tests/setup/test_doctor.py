"""`rebut doctor`."""

import os
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cli import configure, one_sentence
from scripted import Stream, finding, says


def doctor(rebut, *args):
    result = rebut("doctor", "--format", "json", *args)
    assert result.code == (0 if result.json["ok"] else 2)
    return {check["name"]: check for check in result.json["checks"]}


def calls_its_tool(request):
    if request["results"]:
        return says(finding("", title=request["results"][0]))
    return Stream(tools=[("read", {"path": "check.txt"})])


def reads_its_folder(request):
    return says(finding("", title=Path(request["head_dir"], "check.txt").read_text()))


def test_with_nothing_set_up_and_outside_git_it_points_to_init(rebut, tmp_path):
    result = rebut("doctor", cwd=tmp_path)
    assert result.code == 0 and "rebut init" in result.out and "git version" in result.out


def test_consent_to_review_and_consent_to_a_check_do_not_stand_for_each_other(rebut, branch, add_model):
    reviewer, checked = add_model("reviewer"), add_model("checked", allow=False)
    checked.review = reads_its_folder
    assert "connectivity" in rebut("allow", "checked", "--purpose", "connectivity").out
    checks = doctor(rebut)
    assert [checks[f"provider {name}"]["status"] for name in ("reviewer", "checked")] == ["skipped", "ok"]
    assert "--allow reviewer" in checks["provider reviewer"]["remedy"]
    assert doctor(rebut, "--reviewer", "reviewer")["provider reviewer"]["status"] == "failed"
    assert not reviewer.requests and rebut("revoke", "reviewer").code == 0
    branch.write({"app.py": "x = 1\n"})
    assert rebut.review("--reviewer", "checked")["verdict"] == "inconclusive" and len(checked.requests) == 1


@pytest.mark.parametrize(("kind", "reply", "turns"), [("command", reads_its_folder, 1), ("openai", calls_its_tool, 2)])
def test_a_check_is_real_each_time_is_in_the_ledger_and_holds_nothing_of_the_project(
    rebut, branch, add_model, kind, reply, turns
):
    model = add_model("main", kind, allow=False)
    model.review = reply
    for _ in range(2):
        assert doctor(rebut, "--allow", "main")["provider main"]["status"] == "ok"
    assert doctor(rebut)["provider main"]["status"] == "skipped"
    with closing(sqlite3.connect(Path(os.environ["REBUT_HOME"], "rebut.db"))) as db:
        assert db.execute("SELECT count(*) FROM attempts").fetchone()[0] == len(model.requests) == 2 * turns
    assert not any(word in request["raw"] for request in model.requests for word in ("app.py", str(branch.root)))


@pytest.mark.parametrize("kind", ["command", "openai"])
def test_an_answer_without_a_read_passes_only_for_a_packet_provider(rebut, add_model, kind):
    add_model("tools", kind), add_model("packet", kind, access="packet")
    checks = doctor(rebut, "--allow", "tools", "--allow", "packet")
    assert checks["provider tools"]["status"] == "failed" and '"packet"' in checks["provider tools"]["remedy"]
    assert checks["provider packet"]["status"] == "ok"


def test_how_a_provider_failed_is_said_in_the_users_language(rebut, add_model):
    add_model("tools")
    assert doctor(rebut, "--allow", "tools")["provider tools"]["detail"].startswith("no file read: ")
    settings = Path(os.environ["REBUT_HOME"], "config.toml")
    settings.write_text(f'lang = "zh"\n{settings.read_text()}')
    assert "无法读取文件：" in rebut("doctor", "--allow", "tools").out


def test_each_provider_gets_its_own_remedy(rebut, add_model, monkeypatch):
    monkeypatch.setenv("WRONG", "the-wrong-key")
    add_model("wrong", "openai", api_key_env="WRONG").review = Stream("Not the-wrong-key", status=401)
    configure({"gone": {"kind": "codex-cli", "command": ["./no-such-program"]}})
    result = rebut("doctor", "--allow", "wrong", "--allow", "gone")
    assert result.code == 2 and "2 checks failed" in result.out and "the-wrong-key" not in result.out
    assert "WRONG" in result.out and "install it" in result.out
    add_model("local", "openai", network="public")
    assert 'Next: set `network = "loopback"`' in rebut("doctor", "--allow", "local").out


def test_the_environment_s_proxy_is_offered_without_its_credentials(rebut, monkeypatch):
    def no_names(*args, **options):
        raise socket.gaierror("no name is known")

    monkeypatch.setattr(socket, "getaddrinfo", no_names)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("HTTPS_PROXY", "http://ann:s3/cr@et@proxy.invalid:3128/")
    configure({"far": {"kind": "openai", "base_url": "https://models.invalid/v1", "model": "m"}})
    out = rebut("doctor", "--allow", "far").out
    assert 'proxy = "http://USER:PASSWORD@proxy.invalid:3128"' in out and "ann:" not in out and "s3/" not in out


def test_one_broken_part_does_not_hide_another(rebut):
    folder = configure({"main": {"kind": "openai"}}).parent
    (folder / "rebut.db").write_text("This is no database, whatever its name says.")
    (folder / "roles").mkdir()
    (folder / "roles" / "mine.md").write_text("No heading.")
    checks = doctor(rebut)
    assert [checks[name]["status"] for name in ("git", "settings", "store", "roles")] == ["ok", *["failed"] * 3]
    assert "base_url" in checks["settings"]["detail"] and "move it away" in checks["store"]["remedy"]


def test_missing_programs_and_a_broken_policy_are_named(rebut, repo, monkeypatch, tmp_path):
    repo.commit({".rebut.toml": "exclude = 3\n"})
    assert doctor(rebut)["policy"]["status"] == "failed"
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install it" in doctor(rebut)["git"]["remedy"]


def test_only_a_person_allows_a_check(rebut, add_model):
    model, path = add_model("main"), configure()
    path.write_text(path.read_text().replace("unattended = true", ""))
    one_sentence(rebut("doctor", "--allow", "main"), "person")
    assert not model.requests


def test_a_remedy_stands_apart_from_its_cause_whatever_the_words_or_the_language(rebut):
    settings = configure()
    (role := settings.parent / "roles/a; b.md").parent.mkdir()
    role.write_text("No front matter.")
    check = doctor(rebut)["roles"]
    assert "a; b.md needs front matter" in check["detail"] and check["remedy"] == "correct it"
    role.write_bytes(b"\xff")
    assert doctor(rebut)["roles"]["remedy"] == "save it as UTF-8"
    settings.write_text('lang = "zh"')
    assert "a; b.md 不是 UTF-8 文本\n         下一步：" in rebut("doctor").out


def test_a_missing_sandbox_has_a_remedy(rebut, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(shutil, "which", lambda name, **_: None)
    check = doctor(rebut)["sandbox"]
    assert check["detail"].endswith("bubblewrap is not installed") and check["remedy"].startswith("install it")
