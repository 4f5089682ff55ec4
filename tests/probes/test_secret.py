import random
import string

import pytest

from cli import configure
from rebut.probes import secret

BODY = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=128))
TOKEN = f"ghp_{BODY[:36]}"
OTHER = f"ghp_{BODY[36:72]}"
KEY = f"-----BEGIN PRIVATE KEY-----\n{BODY[:64]}\n{BODY[64:]}\n-----END PRIVATE KEY-----\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", f"T = '{TOKEN}'", "P1 a.py:1"),
        ("deploy.pem", KEY, "P1 deploy.pem:1"),
        ("a.yml", f"api_key: {BODY[:24]}", "P2 a.yml:1"),
        ("tests/test_a.py", f"T = '{TOKEN}'", "P2 tests/test_a.py:1"),
        (".env", "DB_PASSWORD=swordfish", "P2 .env:0"),
        (".env", "PORT=8000\nDB_PASSWORD=\nKEY=${KEY}", None),
        (".env.example", "API_KEY=your-key-1234", None),
        ("ca.pem", KEY.replace("PRIVATE KEY", "CERTIFICATE"), None),
        ("tests/server.key", KEY, None),
        ("a.yml", KEY.replace("-\n", "-\nMIIEvQIBADAN", 1), "P1 a.yml:1"),
        ("a.py", "T = 'AKIAIOSFODNN7EXAMPLE', 'ghp_" + "a1" * 18 + "'", None),
        ("a.py", "URL = 'postgres://user:pass@db.host:1/x'", None),
        ("a.css", ".sk-fading-circle-container-2 {}", None),
        ("a.yml", "url: postgres://app:k8Jq2mZx@db:5432/app", None),
        ("a.cs", f'var db = "Server=db;Password={BODY[:24]};";', "P2 a.cs:1"),
        ("a.yml", f"- name: DB_PASS\n  value: {BODY[:24]}", "P2 a.yml:2"),
        ("a.py", f"LAYOUT = '{BODY[:32]}'\nrow_key = '{BODY[32:64]}'", None),
        ("a.py", f"T = '{TOKEN}'  # gitleaks:allow", None),
        ("a.py", f"T = '{TOKEN}'  # nosec", None),
        ("a.py", f"T = '{TOKEN}', 'nanoseconds'", "P1 a.py:1"),
    ],
)
def test_a_new_file(found, path, text, expected):
    assert found({}, {path: text}) == [f"secret {expected}"] * bool(expected)


def test_an_old_secret_on_a_changed_line(found):
    assert found({"a.py": f"T = '{TOKEN}'\n"}, {"a.py": f"TOKEN = '{TOKEN}'\n"}) == []


def test_a_new_secret_after_an_old_one(found):
    assert found({"a.py": f"T = ['{TOKEN}']\n"}, {"a.py": f"T = ['{TOKEN}', '{OTHER}']\n"}) == ["secret P1 a.py:1"]


def test_one_secret_in_a_file_of_secrets_hides_no_other(found):
    signals = found({}, {".env": f"A={TOKEN}\nB={OTHER}\nDB_PASSWORD=swordfish\n"})
    assert sorted(signals) == ["secret P1 .env:1", "secret P1 .env:2", "secret P2 .env:0"]


@pytest.mark.parametrize("stored_by_place", [False, True])
def test_a_waiver_holds_for_its_value_alone(branch, rebut, monkeypatch, stored_by_place):
    def verdict(text):
        branch.write({"a.py": text})
        return rebut.review("--profile", "probes")["verdict"]

    with monkeypatch.context() as patch:
        if stored_by_place:
            patch.setattr(secret, "digest", lambda values: "token")
        assert verdict(f"T = ['{TOKEN}']\n") == "block"
    configure()
    rebut("waive", "F-001", "--why", "It is revoked")
    assert "block" not in [verdict(f"X = {n}\nT = ['{TOKEN}']\n") for n in (1, 2)]
    assert verdict(f"T = ['{OTHER}']\n") == verdict(f"T = ['{TOKEN}', '{OTHER}']\n") == "block"


def test_a_waiver_stored_by_place_does_not_pass_to_the_secret_that_was_below(branch, rebut, monkeypatch):
    text = f"T = '{TOKEN}'\nU = '{OTHER}'\n"
    branch.write({"a.py": text})
    with monkeypatch.context() as patch:
        patch.setattr(secret, "digest", lambda values: "token")
        rebut.review("--profile", "probes")
    configure()
    rebut("waive", "F-001", "--why", "It is revoked")
    for n in (1, 2):
        branch.write({"a.py": f"X = {n}\n{text}"})
        findings = rebut.review("--profile", "probes")["findings"]
        assert [each["line"] for each in findings if each["status"] == "confirmed"] == [3]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (KEY.replace(BODY[64:], BODY[:63:-1]), ["secret P1 b.yml:1"]),
        (KEY.replace("\n", "\\n"), []),
        (KEY.replace(f"{BODY[40:64]}\n", f"\n{BODY[40:64]}"), []),
    ],
    ids=["same first line", "escaped", "wrapped"],
)
def test_a_key_is_old_if_all_of_it_is(found, key, expected):
    assert found({"a.yml": KEY, "b.yml": ""}, {"a.yml": "", "b.yml": key}) == expected


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_value_is_never_shown_or_stored_as_text(branch, rebut, home, form):
    branch.commit({"a.py": f"T = '{TOKEN}'\n", ".env": f"T={TOKEN[:-1]}\n"})
    done = rebut("review", "--profile", "probes", "--format", form)
    assert (done.code, done.out.count("A secret is committed") >= 2) == (1, True)
    assert BODY[:12] not in done.out + done.err
    assert not any(BODY[:12].encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())
