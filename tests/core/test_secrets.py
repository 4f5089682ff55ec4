"""No secret reaches a provider, a copy or a log."""

import json
import random
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.paths import is_secret
from rebut.core.secrets import MASK, Values, mask
from scripted import Stream, finding, says
from secret_corpus import forms, samples
from shop import BUG_LINE, BUGGY, coverage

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


CORPUS = list(samples(seed=100))


def test_nearly_all_of_the_corpus_is_hidden():
    leaked = [sample for sample in CORPUS if sample.leaks_in(mask(sample.text))]
    assert len(list(forms())) >= 300 and len(leaked) <= len(CORPUS) // 50, [sample.text for sample in leaked]
    # A rule that is lost shows here, though it would hardly move the rate.
    assert not [sample.text for sample in leaked if sample.shape in ("alphanumeric", "hex", "encoded")]


@given(st.lists(st.sampled_from(CORPUS).map(lambda sample: sample.text) | st.text(max_size=9), max_size=6), st.data())
def test_masking_any_mix_of_forms_twice_changes_nothing_more(texts, data):
    text = "".join(texts).replace("\n", data.draw(st.sampled_from(["\n", "\r\n", " "])))
    masked = mask(text[data.draw(st.integers(0, 30)) :])
    assert mask(masked) == masked and mask(text).count("\n") == text.count("\n")


def test_no_form_loses_its_quotes_or_the_lines_around_it():
    for sample in CORPUS:
        masked = mask(f"before(1)\n{sample.text}after(2)\n")
        assert masked.startswith("before(1)\n") and masked.endswith("\nafter(2)\n"), sample.text
        assert [masked.count(sign) for sign in "'\"`"] == [sample.text.count(sign) for sign in "'\"`"], sample.text


@pytest.mark.parametrize(
    "form",
    [
        "Server=db;Password={};User Id=shop",
        "host=db password={} dbname=shop",
        "/find?api_key={}&q=1",
        "Config(password={}, port=1)",
        "token={};launch(missiles)",
        "- name: DB_PASSWORD\n  value: {}\n- name: PORT\n  value: 5432",
        "DB_PASS={0}\nlogged in with {0}.",
    ],
)
@pytest.mark.parametrize("value", [VALUE, "5f0c9e1d7ab34c68", "Harbor2019"])
def test_only_the_value_is_masked(form, value):
    assert mask(form.format(value)) == form.format(MASK)


@pytest.mark.parametrize("form", ["DB_PASS={}", "password: {}", "[db]\npassword = {}", "host=db password={} port=1"])
def test_a_plain_word_is_a_password_in_settings(form):
    assert mask(form.format("swordfish")) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        *(f"http://{login}@example.com/" for login in ("user:pass", "ann:hunter", "foo:bar", "user:p%20w")),
        *(f"postgres://{login}@db/shop" for login in ("user:password", "shop:shop", "{user}:{pw}", "%s:%s", "$U:$PW")),
        *(f'password = "{value}"' for value in ("changeme", "<password>", "{{ db_password }}", "xxxxxxxx", "test123")),
        *(
            f"API_KEY={value}"
            for value in ("your-api-key-here", "$API_KEY", "${{ secrets.API_KEY }}", "sk-" + "x" * 30)
        ),
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
        'password_label = "Enter your password"',
        "password_file: /run/secrets/db1",
        "def check(username):\n    password = username\n    return verify(password)",
        "password = x9Kq2mZp7vT(request)",
        'url = "?password="+pw2+"&user="+user',
        "password: string;",
        "golang.org/x/oauth2 v0.0.0-20180821212333-d2e6202438be/go.mod",
        "\tAddProjectV2ItemByID struct {",
        "uses: shop/create-token@5f0c9e1d7ab34c685f0c9e1d7ab34c685f0c9e1d",
        "rebut review --why 'Mend the login' --base 5f0c9e1d7ab34c68",
        f'"integrity": "sha512-{VALUE}{VALUE}=="',
        f"-----BEGIN CERTIFICATE-----\n{VALUE}{VALUE}\n{VALUE}{VALUE}\n-----END CERTIFICATE-----",
    ],
)
def test_placeholders_names_and_code_stay(text):
    assert mask(text) == text


def test_a_known_value_is_masked_where_a_test_runner_shortens_it():
    text = f"assert '{VALUE[:12]}...{VALUE[-13:]}' == 'something...different'\\n{VALUE}"
    assert Values([VALUE]).mask(text) == f"assert '{MASK}...{MASK}' == 'something...different'\\n{MASK}"


def test_no_input_of_a_review_carries_a_secret(rebut, branch, model, home, tmp_path):
    chosen = random.Random(1).sample([sample for sample in CORPUS if sample.shape == "hex"], 100)
    lines = [sample for sample in chosen if sample.text.count("\n") == 1]
    subject, why, focus, criteria = (sample.text.strip() for sample in lines[:4])
    (tmp_path / "criteria.md").write_text(f"- {criteria}\n")
    files = {f"conf/{number}.conf": sample.text for number, sample in enumerate(chosen)}
    branch.commit({"app.py": BUGGY} | files, f"Use {subject} for now")
    log = "".join(f"10:00 web | {sample.text.strip()} (retrying)\n" for sample in lines[4:] if "=" in sample.form)
    first = rebut.review(
        "--evidence", "-", "--focus", focus, "--criteria", tmp_path / "criteria.md", stdin=log.encode()
    )
    second = rebut.review("--why", why)
    rebut("discuss", why, "--evidence", "-", stdin=log.encode())
    rebut("advise", focus)
    echoed = rebut("fanout", "-", "--role", "adviser", stdin=log.encode()).out
    assert "for now" in model.requests[0]["prompt"] and "(retrying)" in echoed
    stored = [path for path in Path(home, "rebut").rglob("*") if path.is_file() and "objects" not in path.parts]
    seen = [json.dumps([first, second]), echoed, *(request["raw"] for request in model.requests)]
    text = "\n".join([*seen, *(path.read_text("latin-1") for path in stored)])
    assert not [sample.form for sample in chosen if any(value[:16] in text for value in sample.values)]


def test_the_next_command_masks_a_secret_that_stands_in_quotes(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    model.review = says(finding(BUG_LINE))
    report = rebut.review("--why", f"Calls createCipheriv('aes-256-cbc', '{VALUE}', iv)")
    assert shlex.split(report["next"][0]["command"])[3] == f"Calls createCipheriv('aes-256-cbc', '{MASK}', iv)"


SCANNED = [
    {"text": "generic-api-key has detected a secret", "quote": "5f0c9e1d7ab34c68"},
    {"text": "Hard-coded credential 5f0c9e1d7ab34c68 found"},
    {"text": "Entropy too high:\n5f0c9e1d7ab34c68"},
    {"text": "Do not commit 5f0c9e1d7ab34c68", "quote": "DB_PASS = '5f0c9e1d7ab34c68'"},
    {"text": "Possible hardcoded password: 'Harbor2019'"},
    {"text": "A password", "quote": "Harbor2019"},
    {"text": "Remove it", "quote": "SHOP=Harbor2019", "file": ".env"},
    {"text": f"{'word ' * 22}ghp_{VALUE}"},
    {"text": "It says plain words as a key"},
]


@pytest.mark.parametrize("form", ["text", "json"])
def test_what_a_scanner_quotes_is_masked(rebut, branch, add_model, monkeypatch, form):
    monkeypatch.setenv("MAIN_KEY", "plain words as a key")
    model = add_model("main", api_key_env="MAIN_KEY")
    branch.commit({"app.py": BUGGY})
    rows = "".join(json.dumps({"file": "app.py", "line": 1} | row) + "\n" for row in SCANNED).encode()
    merged = rebut("merge", "-", "--format", form, stdin=rows).out
    imported = rebut("review", "--import", "-", "--format", form, stdin=rows).out
    assert "has detected a secret" in merged and model.asked("verify")
    for text in (merged, imported, *(request["raw"] for request in model.requests)):
        assert not [part for part in ("5f0c9e1d", "Harbor2019", f"ghp_{VALUE[:3]}", "plain words") if part in text]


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
