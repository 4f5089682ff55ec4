"""Scanners' results in a monorepo: which count, and which file each means."""

import json

import pytest

from cli import Rebut

FILES = ["src/index.txt", "packages/api/src/index.txt", "packages/web/src/index.txt", "packages/web/my ü.txt"]
ROOT, API, WEB, ODD = FILES


def result(uri, base=None, quote=None, text="Zebras", **more):
    region = {"startLine": 1} | ({"snippet": {"text": quote}} if quote else {})
    place = {"artifactLocation": {"uri": uri} | ({"uriBaseId": base} if base else {}), "region": region}
    return {"message": {"text": text}, "locations": [{"physicalLocation": place}]} | more


def run(*results, **more):
    return {"tool": {"driver": {"name": "scan"}}, "results": list(results)} | more


def bases(**given):
    return {"originalUriBaseIds": {name: {"uri": uri, "uriBaseId": base} for name, (uri, base) in given.items()}}


@pytest.fixture
def imported(rebut, repo, tmp_path):
    repo.commit({".gitignore": "*.sarif\n", **{path: f"old {path}\n" for path in FILES}})
    repo.write({path: f"new {path}\n" for path in FILES})

    def review(*runs, at=tmp_path / "scan.sarif"):
        at.write_text(json.dumps({"runs": runs}))
        report = rebut.review("--profile", "probes", "--no-verify", "--import", at)
        return {found["title"]: found["anchored"] and found["file"] for found in report["findings"]}

    return review


CASES = [
    (ROOT, run(result("src/index.txt", "%SRCROOT%"))),
    (API, run(result("src/index.txt", "P"), **bases(P=("packages/api/", "R"), R=("file:///ci/shop/", None)))),
    (API, run(result("src/index.txt", "R"), **bases(R=("file:///ci/shop/packages/api/", None)))),
    (ROOT, run(result("src/index.txt", "A"), **bases(A=("./", "B"), B=("./", "A")))),
    (WEB, run(result("src/index.txt"), invocations=[{"workingDirectory": {"uri": "file:///ci/packages/web"}}])),
    (WEB, run(result("./src/index.txt", quote=f"new {WEB}"))),
    (WEB, run(result("src/index.txt"), result("my%20%C3%BC.txt", text="Other"))),
    (API, run(result("../api/src/index.txt"))),
    (API, run(result("file:///c%3A/Work/Shop/Packages/API/src/index.txt"))),
    (ODD, run(result("D:\\a\\shop\\packages\\web\\my ü.txt"))),
    (WEB, run(result("file://packages/web/src/index.txt"))),
    (API, run(result("shop/packages/api/src/index.txt"))),
    (ODD, run(result("/scan/web/my%20%C3%BC.txt"))),
    (False, run(result("/ci/shop/node_modules/left/src/index.txt"))),
    (False, run(result("/ci/out/src/index.txt"), *(result(f"/ci/{p}", text=f"On {p}") for p in (API, WEB)))),
]


@pytest.mark.parametrize(("file", "scan"), CASES)
def test_a_path_is_placed(imported, file, scan):
    assert imported(scan)["Zebras"] == file


def test_a_report_that_lies_in_its_package(imported, repo):
    assert imported(run(result("src/index.txt")), at=repo.root / "packages/api/scan.sarif") == {"Zebras": API}


def merged(tmp_path, *values):
    (tmp_path / "in.json").write_text("\n".join(map(json.dumps, values)))
    return Rebut(tmp_path)("merge", "in.json", "--format", "json").json["findings"]


def test_only_a_suppression_that_holds_leaves_a_result_out(tmp_path):
    states = {"none": [], "plain": [{"kind": "inSource"}]}
    states |= {status: [{"kind": "external", "status": status}] for status in ("accepted", "underReview", "rejected")}
    scan = run(*(result("a.py", text=name, suppressions=given) for name, given in states.items()))
    assert [found["text"] for found in merged(tmp_path, {"runs": [scan]})] == ["none", "underReview", "rejected"]


def test_merging_keeps_the_same_path_in_two_packages_apart(tmp_path):
    scans = [run(result("src/a.py", "R"), **bases(R=(f"file:///ci/packages/{name}/", None))) for name in ("api", "web")]
    found = merged(tmp_path, {"runs": scans}, {"text": "Zebras", "file": "packages/api/src/a.py"})
    assert [each["file"] for each in found] == ["packages/api/src/a.py", "web/src/a.py", "packages/api/src/a.py"]


def test_merging_does_not_take_the_checkout_for_a_folder_of_its_name(tmp_path):
    scan = run(result("main.py", "R"), result("app/main.py", "R"), **bases(R=("file:///app/", None)))
    found = merged(tmp_path, {"runs": [scan]}, {"text": "Zebras", "file": "/app/main.py"})
    assert [each["file"] for each in found] == ["main.py", "app/main.py", "main.py"]


def test_no_level_is_p2_in_every_format(tmp_path):
    rows = {"text": "A"}, {"message": "B"}, {"diagnostics": [{"message": "C"}]}, {"runs": [run(result("a.py"))]}
    assert [found["severity"] for found in merged(tmp_path, *rows)] == ["P2"] * 4
