"""`demo`: with a browser, with only a sandbox, and with neither."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

from projects import BROWSER, needs, needs_sandbox


def pages_in(text):
    return [Path(unquote(path)).read_text() for path in re.findall(r"as a page: file://(\S+)", text)]


@needs_sandbox
@needs(shutil.which("chromium"), BROWSER)
def test_the_dead_button_blocks_and_its_fix_is_demonstrated(rebut, model):
    result = rebut("demo")
    assert result.code == 0 and "replies are scripted" in result.out, result.out
    block, fix = result.out.split("The author mends")
    assert all(words in block for words in ("Ran 5 tests", "OK", "BLOCK", "the script fails twice"))
    assert "applyCode is not defined" in pages_in(result.out)[0]
    assert "PASS, demonstrated" in fix and ["data:image/png" in page for page in pages_in(result.out)] == [True, True]
    pictures = set(re.findall(r"/\S+\.png", result.out))
    assert len(pictures) == 3 and all(Path(path).is_file() for path in pictures)
    assert not model.requests


@needs_sandbox
def test_with_no_browser_it_says_what_one_would_show(rebut, home):
    (home / "rebut").mkdir()
    (home / "rebut/config.toml").write_text('chromium = "/nowhere/chromium"\n')
    result = rebut("demo")
    assert result.code == 0 and all(words in result.out for words in ("BLOCK", "PASS", "apt install chromium"))


def test_with_no_sandbox_too_and_the_shop_can_be_kept_to_practise_on(rebut, tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    # As for a new user, whose settings and cache lie in different folders that do not exist yet.
    monkeypatch.delenv("REBUT_HOME")
    result = rebut("demo", "--keep", shop := tmp_path / "shop")
    assert result.code == 0 and all(words in result.out for words in ("BLOCK", "PASS", "Nothing was run here"))
    assert "applyCode()" in (shop / "shop/page.html").read_text()
    assert rebut("demo", "--keep", shop).code == 2
    assert rebut("demo", "--format", "json").json["verdict"] == "block"
