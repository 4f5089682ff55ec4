import re

import pytest

from cli import configure, one_sentence
from scripted import Stream, finding, says
from shop import BASE, BUG, BUGGY, FIXED


@pytest.fixture
def passed(rebut, branch, model):
    branch.write({"app.py": FIXED, "notes.md": "Discounts.\n"})
    assert rebut.review()["verdict"] == "pass"
    return branch


def main_moves_on(repo, files):
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit(files)
    repo.git("checkout", "-q", "work")
    repo.git("rebase", "-q", "main")


def with_policy(repo, text):
    main_moves_on(repo, {".rebut.toml": text})


def test_nothing_changed_passes_and_unreviewed_work_does_not(rebut, branch, model):
    assert rebut.gate()["verdict"] == "pass"
    branch.write({"app.py": FIXED})
    assert (rebut.gate()["verdict"], rebut.gate()["files"]) == ("inconclusive", ["app.py"])
    assert model.requests == []


def test_committing_keeps_a_pass_and_one_byte_loses_it(rebut, passed):
    passed.commit()
    assert (rebut.gate()["verdict"], rebut.gate()["carried"]) == ("pass", False)
    passed.write({"app.py": FIXED + "0"})
    result = rebut("gate")
    assert result.code == 3 and "app.py" in result.out and "notes.md" not in result.out
    assert rebut.gate("--rev", "HEAD")["verdict"] == "pass"


def test_a_mode_change_loses_a_pass(rebut, passed):
    (passed.root / "app.py").chmod(0o755)
    assert rebut.gate()["files"] == ["app.py"]


def test_a_clean_rebase_carries_the_pass(rebut, passed, model):
    main_moves_on(passed, {"other.py": "X = 1\n"})
    assert (rebut.gate()["verdict"], rebut.gate()["carried"]) == ("pass", True)
    assert "carried" in rebut("gate").out
    assert len(model.requests) == 1


def test_a_stray_file_left_out_of_the_commit_carries_the_pass(rebut, passed):
    passed.commit({"notes.md": None})
    assert (rebut.gate()["verdict"], rebut.gate()["carried"]) == ("pass", True)


def test_a_rebase_that_breaks_a_caller_is_not_carried(rebut, branch, model):
    branch.write({"app.py": BASE.replace("prices):", "prices, tax):")})
    assert rebut.review()["verdict"] == "pass"
    main_moves_on(branch, {"use.py": "from app import total\n\nprint(total([1]))\n"})
    report = rebut.gate()
    assert report["verdict"] == "inconclusive" and "use.py" in report["reasons"][0]


LOOP = "def total(prices):\n    result = 0\n    for price in prices:\n        result += price\n    return result\n"


@pytest.mark.parametrize(
    "broken",
    [
        LOOP.replace("    return", "        return"),
        LOOP.replace("    return result\n", "").replace("    for", "    return result\n    for"),
    ],
    ids=["indented", "moved"],
)
def test_a_p1_in_the_layout_alone_shuts_only_trees_that_have_it(rebut, repo, model, broken):
    repo.commit({"app.py": LOOP})
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({"app.py": broken})
    model.review = says(finding("return result"))
    assert rebut.review()["verdict"] == "block"
    repo.git("checkout", "-q", "-b", "copy")
    repo.commit({"app.py": re.sub(r"( +return result\n)", r"# Above.\n\1# Below.\n", broken)})
    assert rebut.gate()["verdict"] == "block"
    repo.git("checkout", "-q", "main")
    assert rebut.gate()["verdict"] == "pass"
    repo.write({"app.py": f"{LOOP}\n\nTAX = 20\n"})
    assert (rebut.gate()["verdict"], rebut.gate()["findings"]) == ("inconclusive", [])


def test_a_p1_in_a_line_that_is_only_repeated_leaves_the_base_open(rebut, repo, model):
    repo.commit({"app.py": "print('paid')\n" * 2})
    repo.write({"app.py": "print('paid')\n" * 3})
    model.review = says(finding("print('paid')", line=3))
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == "block"
    assert rebut.gate("--rev", "HEAD")["verdict"] == "pass"


def test_an_empty_ref_is_not_taken_for_the_default(rebut, branch):
    one_sentence(rebut("gate", "--rev", ""), "--rev is empty")
    one_sentence(rebut("gate", "--base="), "--base is empty")


def test_exact_carries_nothing(rebut, branch, model):
    with_policy(branch, "[gate]\nexact = true\n")
    branch.write({"app.py": FIXED})
    rebut.review()
    main_moves_on(branch, {"other.py": "X = 1\n"})
    assert rebut.gate()["verdict"] == "inconclusive"


def test_a_faulty_commit_after_a_pass_gets_no_stale_pass(rebut, passed):
    passed.commit()
    passed.commit({"app.py": BUGGY})
    assert rebut.gate()["verdict"] == "inconclusive"
    assert rebut.review()["verdict"] == "block"
    assert (rebut.gate("--rev", "HEAD")["verdict"], rebut.gate("--rev", "HEAD~1")["verdict"]) == ("block", "pass")


def test_another_policy_voids_a_pass(rebut, passed):
    with_policy(passed, '[gate]\nfail_on = "P2"\n')
    assert rebut.gate()["verdict"] == "inconclusive"


def test_another_model_is_asked_afresh_and_its_p1_shuts_the_gate(rebut, branch, add_model):
    model = add_model("main", "openai")
    branch.write({"app.py": BUGGY})
    model.review = says()
    assert rebut.review()["verdict"] == "pass"
    settings = configure()
    settings.write_text(settings.read_text().replace('model = "m"', 'model = "better"'))
    model.review = says(BUG)
    assert rebut.review("--allow", "main")["verdict"] == "block"
    assert rebut.gate()["verdict"] == "block"


def test_reviewing_only_a_comment_does_not_cover_the_commit_before_it(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    branch.write({"app.py": BUGGY + "# Tidy.\n"})
    assert rebut.review("--uncommitted")["verdict"] == "pass"
    assert rebut.gate()["verdict"] == "inconclusive"
    assert rebut.review()["verdict"] == "block"


def test_committing_on_a_lone_main_does_not_move_the_base(rebut, repo, model):
    repo.commit({"app.py": BASE})
    repo.write({"app.py": BUGGY})
    assert rebut.gate()["verdict"] == "inconclusive"
    repo.commit()
    assert rebut.gate()["verdict"] == "inconclusive"


def test_passes_of_piece_after_piece_cover_the_way_and_survive_a_rebase(rebut, branch, model):
    for files in ({"app.py": FIXED}, {"notes.md": "More.\n"}):
        branch.write(files)
        rebut.review("--uncommitted")
        branch.commit()
    assert rebut.gate()["verdict"] == "pass"
    assert rebut.review()["verdict"] == "pass" and len(model.requests) == 2
    main_moves_on(branch, {"other.py": "X = 1\n"})
    assert rebut.gate()["carried"]


def test_merging_the_first_of_its_commits_keeps_a_pass(rebut, branch, model):
    first = branch.commit({"app.py": FIXED})
    branch.commit({"app.py": FIXED + "\n\nTAX = 20\n"})
    rebut.review()
    branch.git("branch", "-f", "main", first)
    assert (rebut.gate()["verdict"], rebut.gate()["carried"]) == ("pass", False)


@pytest.mark.parametrize("undo", [{"check.py": None}, {"check.py": "A = 1\n"}])
def test_a_pass_does_not_cover_undoing_a_commit_that_was_merged_since(rebut, branch, model, undo):
    first = branch.commit({"check.py": "A = 1\nCHECKED = True\n"})
    branch.commit(undo | {"app.py": FIXED})
    rebut.review()
    branch.git("branch", "-f", "main", first)
    assert (rebut.gate()["verdict"], rebut.gate()["files"]) == ("inconclusive", ["check.py"])
    assert rebut.review()["verdict"] == "pass" and "-CHECKED = True" in model.requests[-1]["prompt"]


@pytest.mark.parametrize("form", ["--code", "--plan", "--content"])
def test_reviews_of_files_never_count(rebut, branch, model, form):
    branch.write({"new.py": "X = 1\n"})
    assert rebut.review(form, "new.py")["verdict"] == "pass"
    assert rebut.gate()["verdict"] == "inconclusive"


def test_the_probes_alone_pass_only_where_policy_says_so(rebut, branch, model):
    branch.write({"app.py": FIXED})
    assert rebut.review("--profile", "probes")["verdict"] == rebut.gate()["verdict"] == "inconclusive"
    with_policy(branch, '[gate]\nrequire = "probes"\n')
    assert rebut.review("--profile", "probes")["verdict"] == rebut.gate()["verdict"] == "pass"
    assert model.requests == []


def test_a_lighter_or_failed_look_does_not_take_a_pass_away(rebut, passed, add_model):
    assert rebut.review("--profile", "probes")["verdict"] == "pass"
    add_model("down").review = Stream(status=500)
    configure(fallback=False)
    assert rebut.review("--reviewer", "down")["verdict"] == "inconclusive"
    assert rebut.gate()["verdict"] == "pass"


def test_a_large_change_needs_the_full_profile_if_policy_says_so(rebut, branch, model):
    with_policy(branch, "[gate]\nfull_above = 3\n")
    branch.write({"app.py": FIXED})
    assert "full" in rebut.review()["reasons"][0]
    assert rebut.gate()["verdict"] == "inconclusive"


def test_the_usual_path_imports_neither_typer_nor_pydantic(rebut, passed):
    for content, code in ((FIXED, 0), (FIXED + "\n", 0), (FIXED + "0", 3)):
        passed.write({"app.py": content})
        result = rebut.process("gate", "--format=json", python=("-X", "importtime"))
        loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
        assert result.code == code and "rebut.gate.check" in loaded
        assert not loaded & {"typer", "pydantic", "rich", "httpx2", "filelock", "rebut.config.settings"}


def test_broken_settings_are_named_and_stop_only_what_needs_them(rebut, branch, model):
    branch.write({"app.py": FIXED})
    rebut.review()
    good = configure().read_text()
    (settings := configure()).write_text("not = = this")
    for verb in ("gate", "show", "status"):
        result = rebut(verb)
        assert (result.code, result.out[:4]) == (0, "PASS") and "config.toml is not valid TOML" in result.err
    settings.write_text(good)
    branch.write({"app.py": BUGGY})
    rebut.review()
    settings.write_text("not = = this")
    # To follow a finding it reads code, in which it would have to mask the providers' keys.
    one_sentence(rebut("gate"), "config.toml", "line 1")
    assert "BLOCK" in rebut("show").out
