"""Screenshots reach the models that can see, and only those of the request's own evidence and runs."""

import base64
import json
import re
import shlex
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from projects import needs_sandbox
from scripted import Stream, finding, says
from shop import FIXED


def png(width):
    head = b"IHDR" + struct.pack(">IIB4x", width, 1, 8)
    chunks = head, b"IDAT" + zlib.compress(bytes(width + 1)), b"IEND"
    framed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


PNG = png(100)
DATA = base64.b64encode(PNG).decode()
URL = f"data:image/png;base64,{DATA}"
UNSEEN = "You are not shown these"
# Where each API takes a picture: with the prompt, and with a tool's result.
PLACES = {
    "openai": (URL, "messages.1.content.1.image_url.url", "messages.4.content.1.image_url.url"),
    "responses": (URL, "input.0.content.1.image_url", "input.3.output.1.image_url"),
    "anthropic": (DATA, "messages.0.content.2.source.data", "messages.2.content.0.content.1.source.data"),
    "gemini": (
        DATA,
        "contents.0.parts.1.inlineData.data",
        "contents.2.parts.0.functionResponse.parts.0.inlineData.data",
    ),
    "ollama": (DATA, "messages.1.images.0", "messages.4.images.0"),
}


def at(node, place):
    for key in place.split("."):
        node = node[int(key) if key.isdecimal() else key]
    return node


@pytest.fixture
def shot(branch, tmp_path):
    branch.write({"app.py": FIXED})
    (file := tmp_path / "shot.dat").write_bytes(PNG)
    return str(file)


@pytest.mark.parametrize("kind", PLACES)
def test_evidence_goes_once_in_each_apis_form_and_is_not_stored_as_text(rebut, add_model, shot, home, kind):
    model, (value, place, _) = add_model("main", kind, vision=True), PLACES[kind]
    model.review = [Stream(tools=[("list", {})]), says()]
    assert rebut.review("--evidence", shot, "--evidence", shot)["verdict"] == "pass"
    assert [(at(request, place), request["raw"].count(DATA)) for request in model.requests] == [(value, 1)] * 2
    assert not any(DATA.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("status", "said"), [(400, "Invalid API parameter"), (500, "image input is not supported; bad format")]
)
def test_a_server_that_refuses_pictures_is_asked_without_and_the_model_is_told(rebut, add_model, shot, status, said):
    model, refusal = add_model("main", "openai"), Stream(json.dumps({"error": {"message": said}}), status=status)
    model.review = [refusal, Stream(tools=[("list", {})]), says()]
    report = rebut.review("--evidence", shot)
    assert report["verdict"] == "pass" and {call["outcome"] for call in report["calls"]} == {"ok"}
    assert [(DATA in each["raw"], UNSEEN in each["prompt"]) for each in model.requests] == [
        (True, False),
        (False, True),
        (False, True),
    ]


def test_the_preview_has_the_real_size_and_id_and_what_is_not_sent_is_said(rebut, add_model, shot, tmp_path):
    model = add_model("main", "openai")
    (shown,) = json.loads(rebut("review", "--preview", "--format", "json", "--evidence", shot).out)["requests"]
    assert rebut.review("--evidence", shot)["calls"][0]["id"] == shown["id"]
    assert shown["bytes"] == len(model.requests[0]["raw"].encode()) and DATA not in shown["body"]
    many = [png(9_000), *map(png, range(1, 22))]
    for number, data in enumerate(many):
        (tmp_path / str(number)).write_bytes(data)
    rebut.review(*(f"--evidence={tmp_path / str(number)}" for number in range(len(many))))
    request = model.requests[-1]
    assert request["raw"].count("data:image/png") == 20
    assert request["prompt"].partition(UNSEEN)[2].count("[screenshot") == 2
    blind = add_model("blind", "ollama")
    rebut.review("--evidence", shot, "--reviewer", "blind")
    assert DATA not in blind.requests[0]["raw"] and UNSEEN in blind.requests[0]["prompt"]


def test_a_program_gets_a_folder_and_a_mention_elsewhere_fetches_nothing(rebut, branch, add_model, shot, tmp_path):
    model = add_model("main")
    rebut.review("--evidence", shot)
    (file,) = Path(model.requests[0]["pictures_dir"]).iterdir()
    assert file.read_bytes() == PNG and "`pictures_dir`" in model.requests[0]["prompt"]
    mention, other = f"[screenshot supplied {file.name}]", add_model("other", "openai")
    other.review = [Stream(tools=[("read", {"path": "app.py"})]), says()]
    branch.write({"app.py": f"{FIXED}# {mention}\n"})
    (tmp_path / "log").write_text(mention)
    rebut.review("--evidence", str(tmp_path / "log"), "--reviewer", "other", "--reviewer", "main")
    assert mention in other.requests[1]["results"][0] and DATA not in other.requests[1]["raw"]
    assert mention in model.requests[-1]["prompt"] and "pictures_dir" not in model.requests[-1]


def test_other_binary_files_and_huge_pictures_are_refused(rebut, model, shot):
    for data, why in (
        (b"GIF89a\0\xff", "neither text nor a PNG or JPEG"),
        (PNG + bytes(4_000_000), "larger than 3.7 MB"),
    ):
        Path(shot).write_bytes(data)
        result = rebut("review", "--evidence", shot)
        assert result.code == 2 and why in result.err and not model.requests


SCRIPT = f"""import pathlib
(folder := pathlib.Path(__file__).with_name("pictures")).mkdir(exist_ok=True)
(folder / "cart.png").write_bytes({PNG!r})
assert "# new" not in open("app.py").read()
"""


@pytest.fixture
def running(branch, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    branch.write({"app.py": f"{FIXED}# new\n"})


@needs_sandbox
def test_a_runs_screenshot_goes_with_the_tools_result(rebut, add_model, running):
    models = {kind: add_model(kind, kind, vision=True) for kind in PLACES}
    for kind, model in models.items():
        model.review = [Stream(tools=[("try", {"script": SCRIPT})]), says()]
        rebut.review("--reviewer", kind)
        value, _, place = PLACES[kind]
        assert (at(model.requests[1], place), model.requests[1]["raw"].count(DATA)) == (value, 1)


@needs_sandbox
def test_a_program_finds_its_runs_screenshots_and_the_verifier_those_of_the_proof(rebut, model, running):
    def review(request):
        command = [*shlex.split(request["tools_command"]), "try", "-"]
        said = subprocess.run(command, input=SCRIPT, capture_output=True, text=True).stdout
        name = re.search(r"Open these in .*\[screenshot cart (\S+)\]", said)[1]
        return says(*[finding("# new")] * (Path(request["pictures_dir"], name).read_bytes() == PNG))

    model.review = review
    model.prove = {"proofs": [{"id": "F-001", "language": "python", "script": SCRIPT}], "complete": True}
    rebut.review()
    assert "no change to `sys.path`" in model.asked("prove")[0]["prompt"]
    assert [file.read_bytes() for file in Path(model.asked("verify")[0]["pictures_dir"]).iterdir()] == [PNG]
