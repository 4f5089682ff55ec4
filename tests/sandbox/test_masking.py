"""Masking hides secrets from scripts and in output, and never changes what a run shows without saying so."""

import json
from xml.etree import ElementTree

import pytest

from projects import lean_python, needs_sandbox
from rebut.core.secrets import mask
from rebut.sandbox import runnable
from rebut.sandbox.output import MOST_CHARS, masked_report, tidy
from scripted import Stream, finding, proves, says
from secret_corpus import samples

VALUE = "5f0c9e1d" + "7ab34c68"
FILES = {"conf.py": f"DB_PASS = '{VALUE}'\n", "tls.key": "x\n"}
INTACT = "import conf; assert len(conf.DB_PASS) == 16"


@needs_sandbox
def test_a_placeholder_reaches_the_script_as_it_is(project, attempt):
    project(files={"conf.py": "URL = 'http://user:pass@example.com/'\n"})
    trial = attempt("import conf; print(conf.URL)")
    assert (trial["result"], trial["head"]["output"]) == ("same", "http://user:pass@example.com/\n")


@needs_sandbox
@pytest.mark.parametrize("script", [f"{INTACT}; print(conf.DB_PASS[::-1])", "open('tls.key')"])
@pytest.mark.parametrize("run", ["", f'setup = "grep -q {VALUE[:4]} conf.py"'])
def test_what_passes_on_the_whole_tree_passes(project, attempt, script, run):
    project(run, FILES)
    trial = attempt(script)
    assert (trial["result"], trial["head"]["outcome"]) == ("same", "passed")
    assert "masked in conf.py" in trial["head"]["output"] and VALUE[::-1] not in json.dumps(trial)


@needs_sandbox
def test_what_fails_on_the_whole_tree_fails_without_its_exit_code(project, attempt):
    project(files=FILES)
    trial = attempt("import answer, conf; exit(77 if answer.ANSWER == 2 and len(conf.DB_PASS) == 16 else 0)")
    assert (trial["result"], trial["head"]["exit_code"]) == ("broken", 1)


@needs_sandbox
def test_masking_is_mentioned_only_where_it_changes_the_output(project, attempt, rebut):
    project(files=FILES)
    assert attempt("print(1)")["head"]["output"] == "1\n"
    said = rebut("try", "-", stdin=b"import answer, conf; print(answer.ANSWER, len(conf.DB_PASS))").out
    assert "+2 8" in said and said.count("masked in conf.py") == 1


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.go", "package a\n// é中😀\nfunc f(pageToken *v1pb.PageToken) {\n\tvar nextToken v1pb.PageToken\n}\n"),
        ("a.go", "package a\nconst (\n\tPPPIOCSPASS = 0x40107447\n)\n"),
        ("a.go", "package a\nvar algorithms = []string{\n\tmlkem768x25519Sha256Kex,\n}\n"),
        ("a.py", "API_TOKEN = 0x40107447\n"),
        ("a.c", "int DMAUTH = 0x08000000;\n"),
    ],
)
def test_code_that_looks_like_a_secret_stays_in_the_copy_and_a_string_beside_it_does_not(path, code):
    secret = {"a.go": 'var dbPassword = "%s"', "a.py": "db_password = '%s'", "a.c": "// db_password = %s"}[path]
    assert mask(code) != code
    assert runnable.masked(path, code + secret % VALUE, []) == code + secret % "[masked]"


def test_the_copy_of_a_source_file_hides_keys_and_tokens_that_lost_their_quotes():
    code = f"token = ghp_{'a1B2c3D4e5F6' * 3}\nprint(token)\npassword = x9Kq2mZp7vTw\nmy_own_key = 1\n"
    assert runnable.masked("a.py", code, ["my_own_key"]) == mask(code, ["my_own_key"]) != code


@needs_sandbox
def test_a_script_can_load_code_that_looks_like_a_secret(project, rebut, attempt):
    project(files={"conf.py": "API_TOKEN = 0x40107447\n"})
    assert attempt("import conf; print(conf.API_TOKEN)")["head"]["output"] == f"{0x40107447}\n"


@needs_sandbox
def test_vendored_packages_are_not_masked_and_other_folders_of_that_name_are(project, attempt):
    names = ["api/vendor/x/a.txt", "vendor/crate/a.txt", "vendor/own/a.txt"]
    marks = {"api/vendor/modules.txt": "# x v1.0.0\n", "vendor/crate/.cargo-checksum.json": "{}"}
    project(files=dict.fromkeys(names, FILES["conf.py"]) | marks)
    trial = attempt(f"print([name for name in {names} if 'masked' in open(name).read()])")
    assert trial["head"]["output"].startswith("['vendor/own/a.txt']\n")


@needs_sandbox
def test_a_change_cannot_unmask_a_folder_by_calling_it_vendored(project, repo, attempt):
    project(files={"conf/a.txt": FILES["conf.py"]})
    repo.write({"conf/.cargo-checksum.json": "{}"})
    assert VALUE[::-1] not in json.dumps(attempt("print(open('conf/a.txt').read()[::-1])"))


@needs_sandbox
@pytest.mark.parametrize("kept", [True, False])
def test_a_settings_file_that_is_named_like_code_stays_masked(project, repo, attempt, kept):
    settings = "user = shop\npassword = Sunshine_2024\n"
    project(files={"db.ini": settings})
    repo.write({"db.py": settings})
    if not kept:
        (repo.root / "db.ini").unlink()
    output = attempt("print(open('db.py').read()[::-1])")["head"]["output"]
    assert "= drowssap" in output and "enihsnuS" not in output


@needs_sandbox
def test_what_is_code_in_one_file_is_still_a_secret_in_its_copy_under_another_suffix(project, attempt):
    project(files=dict.fromkeys(("a.py", "b.ini"), "password = Sunshine_2024\n"))
    assert "enihsnuS" not in attempt("print(open('b.ini').read()[::-1])")["head"]["output"]


@needs_sandbox
def test_a_file_in_utf16_is_masked_in_the_copy(project, attempt):
    project(files={"app.ini": f"password={VALUE}\n".encode("utf-16")})
    output = attempt("print(open('app.ini', encoding='utf-16').read()[::-1])")["head"]["output"]
    assert "]deksam[=drowssap" in output


@needs_sandbox
def test_a_reviewer_is_told_of_masking_and_learns_nothing_from_the_whole_tree(project, rebut, add_model):
    project(files=FILES)
    model = add_model("main", "openai")
    model.review = [Stream(tools=[("try", {"script": INTACT})]), says()]
    rebut.review("--run")
    (result,) = model.requests[1]["results"]
    assert "It fails on both sides" in result and "secrets are masked in conf.py" in result


@needs_sandbox
@pytest.mark.parametrize(("check", "outcome"), [("==", "passes"), ("!=", "reproduced")])
def test_masking_neither_makes_nor_hides_a_proof(project, rebut, model, check, outcome):
    project(files=FILES)
    model.review = says(finding("ANSWER = 2", "answer.py"))
    model.prove = proves(f"import answer, conf; assert answer.ANSWER == 1 or len(conf.DB_PASS) {check} 16")
    assert rebut.review("--run")["findings"][0]["proof"]["outcome"] == outcome


@needs_sandbox
def test_a_secret_that_a_failing_test_prints_without_its_name_is_masked(project, rebut, model):
    message = "conf.DB_PASS + ' ' + open('.env').read()[2:]"
    test = f"import answer, conf\n\ndef test_it():\n    assert answer.ANSWER == 1, {message}"
    project(files=FILES | {"test_answer.py": test, ".env": f"A={VALUE[::-1]}\n"})
    report = rebut.review("--run", "--python", lean_python())
    seen = json.dumps(report) + "".join(request["raw"] for request in model.requests)
    assert report["verdict"] == "block" and "[masked] [masked]" in seen and VALUE not in seen


@needs_sandbox
def test_a_secret_that_a_probe_quotes_in_part_is_masked(project, repo, rebut, model):
    secret = VALUE[::-1] + "93d0b1f6e2a84c57" * 3
    project(files={"test_answer.py": "import answer\n\ndef test_it():\n    answer.check('')\n"})
    check = f"def check(given):\n    if given == '{secret}':\n        return 1\n    return 0\n"
    repo.write({"answer.py": f"API_TOKEN = '{secret}'\n\n{check}"})
    report = rebut.review("--run", "--python", lean_python(), "--mutants")
    seen = json.dumps(report) + "".join(request["raw"] for request in model.requests)
    assert "`given == '[masked]" in seen and secret[:12] not in seen


def test_a_masked_report_still_parses_and_keeps_its_tests_apart():
    names = [f"test_login[password={value}]" for value in (VALUE, VALUE[::-1])]
    rows = [{"test": name, "ran": "9e3779b97f4a7c15"} for name in (*names, "test_password")]
    rows += [{"test": "test_it", "message": sample.text} for sample in samples(seed=1) if sample.shape == "hex"]
    logged = [json.loads(row) for row in masked_report(mask, "\n".join(map(json.dumps, rows))).split("\n")]
    assert len({row["test"] for row in logged}) == 4 and {row["ran"] for row in logged[:3]} == {rows[0]["ran"]}
    suite = ElementTree.Element("testsuite")
    for row in rows:
        ElementTree.SubElement(suite, "testcase", name=row["test"]).text = row.get("message", "").replace("\x1b", "")
    written = masked_report(mask, ElementTree.tostring(suite, encoding="unicode"))
    assert len({case.get("name") for case in ElementTree.fromstring(written)}) == 4
    assert VALUE not in written + json.dumps(logged)


@pytest.mark.parametrize("shift", range(0, 40, 4))
def test_no_part_of_a_secret_is_left_where_long_output_is_cut(shift):
    rows = "\x1b[0m" * 100 + f"password={VALUE}\n"
    output = "." * shift + (f"password={VALUE * 30}\n" + rows) * (MOST_CHARS // 60) + "." * shift * 20
    assert VALUE[:4] not in tidy(output.encode(), {"/app": "."}, mask)
