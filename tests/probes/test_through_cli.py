import json

MAIL = "def send(to):\n    return to\n"
MAIN = "from mail import send\n\nsend('a')\n"


def review(rebut):
    done = rebut("review", "--profile", "probes", "--format", "json")
    findings = json.loads(done.out)["findings"]
    return done.code, [(f["sources"], f["severity"], f["file"], f["line"]) for f in findings if f["status"] != "fixed"]


def test_a_stale_caller_blocks_until_it_is_mended(repo, rebut):
    repo.commit({"mail.py": MAIL, "main.py": MAIN})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"mail.py": MAIL.replace("(to)", "(to, body)")})
    assert review(rebut) == (1, [(["probe/stale-caller"], "P1", "main.py", 3)])

    repo.write({"main.py": MAIN.replace("'a'", "'a', 'hello'")})
    code, findings = review(rebut)
    assert (code != 1, findings) == (True, [])


def test_a_stub_is_shown_and_does_not_block(branch, rebut):
    branch.write({"pay.py": "def charge(card):\n    return True  # TODO\n"})
    code, findings = review(rebut)
    assert (code != 1, findings) == (True, [(["probe/stub"], "P2", "pay.py", 1)])


def test_the_report_names_a_file_that_cannot_be_parsed(repo, rebut):
    repo.commit({"old.py": "print 'a'\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"old.py": "print 'b'\n"})
    done = rebut("review", "--profile", "probes", "--format", "json")
    assert "cannot parse old.py" in done.out
    assert json.loads(done.out)["findings"] == []
