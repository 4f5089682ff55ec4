"""No secret reaches a provider, a copy or a log."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.paths import is_secret
from rebut.core.secrets import MASK, mask
from scripted import Stream, finding, says
from shop import BUGGY, coverage

# Made up, and put together here so that no scanner takes this file for a leak.
VALUE = "q7Zr2LmX9vKt4HbW8nYc3PdF6sGj1TaE"
BEGIN, END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
FORMS = [
    *(prefix + VALUE for prefix in ("ghp_", "glpat-", "sk-ant-", "sk_live_", "AIza", "xoxb-", "npm_", "hf_")),
    f'API_KEY = "{VALUE}"',
    f'apiKey: string = "{VALUE}";',
    f"const token = `{VALUE}`",
    f'{{"client_secret": "{VALUE}"}}',
    f"export DB_PASSWORD={VALUE}",
    f"password: {VALUE}  # for staging",
    f"SENDGRID_API_KEY=SG.{VALUE}.8nYc",
    f"docker run -e API_TOKEN={VALUE} shop",
    f'os.environ.get("SECRET_KEY", "{VALUE}")',
    f"postgres://shop:{VALUE}@db/shop",
    f"Authorization: Bearer {VALUE}",
    f"{BEGIN}\n{VALUE}\n{VALUE}\n{END}",
    f'KEY = "{BEGIN}\\n" \\\n    "{VALUE}\\n" \\\n    "{VALUE}\\n{END}"',
]


@given(st.lists(st.text(max_size=20) | st.sampled_from(FORMS), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_masking_hides_every_form_and_keeps_every_line_at_its_number(lines, end):
    text = "\n".join(lines).replace("\n", end)
    masked = mask(text)
    assert VALUE not in masked and masked.count("\n") == text.count("\n")
    assert mask(masked) == masked


@pytest.mark.parametrize("form", FORMS, ids=range(len(FORMS)))
def test_masking_leaves_the_code_around_a_secret(form):
    masked = mask(f"before(1)\n{form}\nafter(2)\n")
    assert VALUE not in masked and masked.startswith("before(1)\n") and masked.endswith("\nafter(2)\n")


@pytest.mark.parametrize(
    "form",
    [
        'KEY = "{0}\\n{1}\\n{1}==\\n{2}\\n"',
        'KEY = (\n    b"{0}\\n"\n    b"{1}\\n"  # its\n    b"Zr2=\\n"\n    b"{2}"\n)',
        "KEY = ('{0}' +\n    '{1}' + '+/{1}'\n    + '{2}')",
        'KEY = "{0}\\n" \\\n    "{1}\\n" \\\n    "{2}"',
        'KEY = """{0}\nProc-Type: 4,ENCRYPTED\n\n{1}\nZr2\n{2}"""',
        'KEY = """{0}\n{1}\nZr2"""',
        'KEY = __import__("json").loads(r\'"{0}\\n{1}\\/Zr2\\u002BZr2\\n{2}"\')',
    ],
    ids=range(7),
)
def test_a_file_with_a_masked_private_key_still_runs(form):
    masked, names = mask(form.format(BEGIN, VALUE, END) + "\nimport os\nafter = 2\n"), {}
    exec(masked, names)
    assert "Zr2" not in masked and names["after"] == 2 and "BEGIN" in str(names["KEY"])


def test_ordinary_code_is_not_masked():
    for code in (
        'token = os.environ["GITHUB_TOKEN"]',
        "password = request_password2",
        "token = self.oauth2_client.base64EncodedToken",
        "token = base64Token if fresh else None",
        'token_url = "https://example.invalid/oauth2/token"',
        'password = "${DB_PASSWORD}"',
        'data.get("token_type", "access_token")',
        "task-runner-with-a-very-long-name",
        f'if line == "{BEGIN}":\n    inside = True\n    allowed = not allowed\n',
    ):
        assert mask(code) == code


def test_names_of_secret_files():
    assert all(map(is_secret, [".env", "a/.env.local", "prod.env", "id_ed25519", "tls/server.key", ".aws/credentials"]))
    assert not any(map(is_secret, [".env.example", "env.py", ".env.ts", "id_rsa.pub", "secrets.py", "monkey"]))


@pytest.mark.parametrize("kind", ["command", "openai"])
def test_nothing_secret_is_sent_copied_or_logged(rebut, branch, add_model, home, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("MAIN_KEY", "plain words as a key")
    (tmp_path / "outside.py").write_text(f"{VALUE}\n")
    (branch.root / "link.py").symlink_to(tmp_path / "outside.py")
    (branch.root / "up").symlink_to(tmp_path)
    key = f"ghp_{VALUE}"
    branch.commit({"app.py": f'{BUGGY}A = "{key}"\n# plain words as a key\n', ".env": f"A={VALUE}\n"}, f"Use {key}")
    branch.write({"deep/.env.local": f"B={VALUE}\n"})
    model = add_model("main", kind, api_key_env="MAIN_KEY")
    calls = [("read", {"path": path}) for path in ("app.py", ".env", "link.py", "up/outside.py", "../outside.py")]
    calls += [("diff", {}), ("grep", {"pattern": "A ?="}), ("grep", {"pattern": VALUE[:6]})]
    answer = says(finding(f'A = "{MASK}"'))
    model.review = lambda request: Stream(tools=calls) if request.get("results") == [] else answer
    report = rebut.review("--evidence", "-", "--focus", f"Is {key} used?", stdin=f"sent {key}\n".encode())
    assert [path for path, status in coverage(report).items() if status != "skipped"] == ["app.py"]
    assert report["findings"][0]["line"] == 3
    assert kind == "command" or model.requests[1]["results"][-1] == "(no match)"
    named = rebut.review("--code", "app.py", "link.py", ".env")
    assert coverage(named) == {"app.py": "reviewed", "link.py": "skipped", ".env": "skipped"}
    seen = [request["raw"] for request in model.requests] + [json.dumps(report), rebut("show", "--raw").out]
    stored = [path for path in Path(home, "rebut").rglob("*") if path.is_file() and "objects" not in path.parts]
    for text in (*seen, *(path.read_text("latin-1") for path in stored)):
        assert VALUE not in text and "plain words as a key" not in text
