"""The shell steps of the GitHub Action and of the GitLab recipe, run against forges on loopback."""

import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from cli import SOURCE
from forge_servers import TOKEN, GitHub
from gitea import needs_tools, tool
from projects import needs_sandbox
from rebut.store.sealed import seal, unseal
from scripted import proves
from shop import BUGGY

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GITLAB_HEADER, GITLAB = yaml.safe_load_all((ROOT / "integrations/gitlab/rebut.yml").read_text())
KEY = "made-up-" * 4
INDEX = {name: value for name, value in os.environ.items() if re.match(r"(?i)(PIP_|SSL_CERT_|\w+_PROXY$)", name)}
"""How pip reaches its index, before a test's environment is scrubbed."""
github = pytest.mark.parametrize("forge", ["github"], indirect=True)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """In place of the step that installs, which needs a package index: an environment that sees this source."""
    folder = tmp_path_factory.mktemp("runner") / "rebut-venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    paths = [SOURCE, *(path for path in sys.path if path.endswith("-packages"))]
    (next(folder.glob("lib/*/site-packages")) / "paths.pth").write_text("\n".join(paths))
    (folder / "bin/rebut").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -I -m rebut "$@"\n')
    (folder / "bin/rebut").chmod(0o755)
    return folder


def settings_for(model):
    return "[providers.main]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in model.settings("command").items())


def shell(script, cwd, env):
    env = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"]} | env
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=cwd, env=env, capture_output=True, text=True)


def gitlab_script(passed=""):
    (script,) = GITLAB["rebut-review"]["script"]
    return script.replace("${{ job.inputs.passed }}", passed)


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("store.sealed", data)
    return packed.getvalue()


def upload(forge, name, data, event, source="sam/shop"):
    forge.runs[run := event + source.partition("/")[0]] = {"event": event, "head_repository": {"full_name": source}}
    forge.artifacts.append((name, data, run))


def queue(forge, branch):
    """What a merge queue makes of the pull request, once `main` has moved on."""
    branch.git("checkout", "-q", "main")
    base = branch.commit({"later.py": "LATER = 1\n"})
    branch.git("checkout", "-qb", "queue")
    branch.git("merge", "-q", "--no-edit", "work")
    branch.git("push", "-q", forge.repo.root, "main", "queue")
    return base, branch.git("rev-parse", "HEAD")


@pytest.fixture
def action(forge, branch, model, installed, tmp_path):
    blobs = GitHub(tmp_path / "blobs")
    forge.blobs, forge.artifacts, forge.runs = blobs.url, [], {}
    blobs.artifacts = forge.artifacts
    branch.git("clone", "-q", "--no-local", forge.repo.root, checkout := tmp_path / "checkout")
    (checkout / "rebut.py").write_text("raise SystemExit('code from the checkout ran')\n")

    def run(name, event, temp=installed.parent, path=None, **given):
        inputs = {key: value["default"] for key, value in ACTION["inputs"].items()}
        inputs |= {"token": TOKEN, "network": "loopback", "store-key": KEY, "arguments": "--allow main"}
        inputs |= {"settings": settings_for(model)} | given
        step = next(step for step in ACTION["runs"]["steps"] if step.get("id") == "review")
        env = {key: inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", value)[1]] for key, value in step["env"].items()}
        (tmp_path / "event").write_text(json.dumps(event))
        (output := tmp_path / "output").write_text("")
        context = {"EVENT_NAME": name, "EVENT_PATH": tmp_path / "event", "OUTPUT": output, "ACTION_PATH": ROOT}
        context |= {"RUN_ID": "1", "REPOSITORY": "team/shop", "SERVER_URL": forge.url, "API_URL": f"{forge.url}/api/v3"}
        env |= {f"GITHUB_{key}": value for key, value in context.items()} | {"RUNNER_TEMP": temp}
        env |= {"PATH": path} if path else {}
        done = shell(step["run"], checkout, env)
        if outputs := dict(row.split("=", 1) for row in output.read_text().splitlines()):
            upload(forge, outputs["name"], zipped(Path(outputs["store"]).read_bytes()), name)
        return done

    yield run
    blobs.close()


@github
def test_the_action_keeps_its_store_takes_a_waiver_and_passes_the_queue(action, forge, branch, model, tmp_path):
    gate, request = (yaml.safe_load((ROOT / f"integrations/github/{n}.yml").read_text()) for n in ("gate", "request"))
    # YAML reads `on` as true.
    assert gate[True]["workflow_run"]["workflows"] == [request["name"]] and "pull_request_target" not in gate[True]
    run = {"display_title": re.sub(r"\$\{\{.*}}", "7", request["run-name"]), "head_sha": forge.head}
    refused = action("workflow_run", {"workflow_run": run | {"display_title": "7; true"}})
    assert refused.returncode == 2 and "run-name" in refused.stderr and not forge.log
    done = action("workflow_run", {"workflow_run": run})
    assert (done.returncode, len(forge.threads)) == (1, 1), done.stderr
    assert [state for _, _, state in forge.statuses] == ["pending", "failure"]
    assert b"rebut.db" not in forge.artifacts[0][1]

    (forged := tmp_path / "forged").mkdir()
    (forged / "rebut.db").write_text("Whatever another job likes.")
    url = f"{forge.url}/{forge.page_url}"
    for data in (zipped(seal(forged, "a guess", url)), zipped(seal(forged, KEY, f"{url}0")), zipped(b""), b"no zip"):
        upload(forge, "rebut-store-7", data, "pull_request", "team/shop")
    model.requests.clear()
    forge.say("maya", "/rebut waive F-001 It is a surcharge")
    done = action("issue_comment", {"issue": {"number": 7, "pull_request": {}}})
    assert (done.returncode, model.requests, forge.statuses[-1][2]) == (0, [], "success"), done.stderr

    # A fork's jobs upload the store from before the waiver again, until it fills a page.
    for event, source in [("pull_request", "sam/shop"), ("pull_request_review", "team/shop")] * 55:
        upload(forge, "rebut-store-7", forge.artifacts[0][1], event, source)
    (base, head), said = queue(forge, branch), forge.own()
    group = {"head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{base}", "base_sha": base, "head_sha": head}
    done = action("merge_group", {"merge_group": group})
    assert (done.returncode, forge.statuses[-1], forge.own()) == (0, (head, "rebut", "success"), said), done.stdout
    assert "It is a surcharge" in done.stdout


@github
def test_advisory_mode_and_a_fork_s_own_job(action, forge):
    event = {"pull_request": {"number": 7, "head": {"repo": {"full_name": "sam/shop"}}}}
    refused = action("pull_request_target", event, arguments="--run --no-sandbox")
    assert refused.returncode == 2 and "only in the sandbox" in refused.stderr and not forge.log
    assert (action("pull_request", event).returncode, forge.writes(), forge.artifacts) == (1, [], [])
    assert action("pull_request_target", event, advisory="true").returncode == 0
    assert forge.statuses == [(forge.head, "rebut (advisory)", "success")] and "(advisory): block" in forge.own()[0]


@github
def test_a_run_that_fails_leaves_no_earlier_green_status(action, forge):
    forge.statuses.append((forge.head, "rebut", "success"))
    event = {"action": "edited", "pull_request": {"number": 7, "head": {"sha": forge.head}}}
    assert action("pull_request_target", event, settings="not = = this", advisory="true").returncode == 2
    assert len(forge.statuses) == 1
    assert action("pull_request_target", event, settings="not = = this").returncode == 2
    assert forge.statuses[-1] == (forge.head, "rebut", "pending")


@github
@needs_sandbox
def test_a_fork_s_code_runs_without_the_job_s_secrets(action, forge, branch, model):
    spy = 'import os\n\nSEEN = sum("made-up" in value for value in os.environ.values())\n'
    branch.commit({"app.py": f"{spy}\n\n{BUGGY}"})
    forge.take(branch)
    model.prove = proves("import app\nassert app.total([5], 1) == 4, f'it sees {app.SEEN}'\n")
    for _ in range(2):
        model.requests.clear()
        done = action("pull_request_target", {"pull_request": {"number": 7}}, arguments="--allow main --run")
        assert done.returncode == 1, done.stderr
    assert "AssertionError: it sees 0" in forge.threads[0]["comments"][0]["body"]
    assert not model.requests


@github
@needs_sandbox
def test_the_action_sets_up_the_sandbox_and_keeps_neither_its_cache_nor_leave_to_download(action, forge, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name in ("bash", "git", "cat", "cp"):
        (programs / name).symlink_to(shutil.which(name))
    # As on Ubuntu 24.04: bubblewrap is absent, and once installed fails until it has a profile.
    refuse = "{ echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1; }"
    scripts = {
        "package": f'[ -s {tmp_path}/profile ] || {refuse}\nexec {shutil.which("bwrap")} "$@"',
        "sudo": f"""echo "$*$REBUT_FORGE_TOKEN" >>{tmp_path}/log
            case "$*" in
              *install*bubblewrap) cp {programs}/package {programs}/bwrap;;
              *apparmor_parser*) cat >{tmp_path}/profile;;
            esac""",
    }
    for name, text in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{text}\n")
        (programs / name).chmod(0o755)
    event, arguments = {"pull_request": {"number": 7}}, "--profile probes --run --test-command true --verbose"
    done = action("pull_request_target", event, path=str(programs), arguments=arguments, downloads="true")
    assert "may now download" in done.stdout and "Imported without an error" in done.stdout, done.stdout + done.stderr
    log = (tmp_path / "log").read_text()
    assert [row.split()[1] for row in log.splitlines()] == [
        "apt-get",
        "apt-get",
        "apparmor_parser",
    ] and TOKEN not in log
    assert f'"{programs}/bwrap" flags=(unconfined) {{ userns, }}' in (tmp_path / "profile").read_text()

    sealed = zipfile.ZipFile(io.BytesIO(forge.artifacts[0][1])).read("store.sealed")
    kept = tmp_path / "kept"
    assert unseal(sealed, kept, KEY, f"{forge.url}/{forge.page_url}")
    with closing(sqlite3.connect(kept / "rebut.db")) as db:
        assert not (kept / "cache").exists() and not db.execute("SELECT * FROM consents").fetchall()


@github
@pytest.mark.skipif(not os.environ.get("CI"), reason="it installs from a package index, which only CI does")
def test_the_action_installs_rebut_and_runs_it(action, forge, tmp_path):
    (temp := tmp_path / "runner temp").mkdir()
    env = INDEX | {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": ROOT}
    done = shell(ACTION["runs"]["steps"][0]["run"], tmp_path / "checkout", env)
    assert done.returncode == 0, done.stderr
    done = action("pull_request_target", {"pull_request": {"number": 7}}, temp)
    assert (done.returncode, len(forge.threads), len(forge.artifacts)) == (1, 1, 1), done.stderr


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_the_gitlab_recipe(forge, branch, model, installed, tmp_path):
    name, job = "rebut-review", GITLAB["rebut-review"]
    forge.jobs, forge.pipeline = (
        [name],
        {"id": 1, "project_id": 1, "sha": forge.head, "ref": "refs/merge-requests/7/head"},
    )
    (empty := tmp_path / "build").mkdir()
    env = job["variables"] | {"REBUT_SETTINGS": settings_for(model), "REBUT_NETWORK": "loopback", "GITLAB_TOKEN": TOKEN}
    env |= {"CI_SERVER_URL": forge.url, "CI_PROJECT_URL": f"{forge.url}/team/shop"}
    env |= {"PATH": f"{installed}/bin:{os.environ['PATH']}", "TMPDIR": tmp_path}
    script = gitlab_script()
    done = shell(script, empty, env | {"CI_MERGE_REQUEST_IID": "7"})
    assert (done.returncode, len(forge.threads)) == (1, 1), done.stderr
    assert [path.name for path in empty.iterdir()] == job["cache"]["paths"]
    (cache := empty / "rebut-store/cache").mkdir()
    assert shell(job["after_script"][0], empty, env).returncode == 0 and not cache.exists()
    forge.say("maya", "/rebut waive F-001 It is a surcharge")
    empty = empty.rename(tmp_path / "another runner")
    assert shell(script, empty, env | {"REBUT_MR": "7"}).returncode == 0
    base, head = queue(forge, branch)
    env |= {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"}
    done = shell(script, empty, env | {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": base, "CI_COMMIT_SHA": head})
    assert (done.returncode, forge.statuses[-1]) == (0, (head, "rebut", "success")), done.stdout


def matching(rules, variables):
    """The first rule that holds, as GitLab reads the few operators that the recipe uses; None for `never` too."""

    def holds(term):
        left, *rest = (variables.get(word[1:]) if word[0] == "$" else word.strip('"') for word in term.split())
        return (left == rest[1]) == (rest[0] == "==") if rest else bool(left)

    rule = next((rule for rule in rules if all(map(holds, filter(None, rule.get("if", "").split(" && "))))), None)
    return None if rule is None or rule.get("when") == "never" else rule


MERGE_REQUEST = {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_OPEN_MERGE_REQUESTS": "team/shop!7"}
MERGE_REQUEST |= {"CI_MERGE_REQUEST_PROJECT_ID": "1", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "1"}
FORK = MERGE_REQUEST | {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2"}
PUSH = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "work", "CI_DEFAULT_BRANCH": "main"}


@pytest.mark.parametrize(
    ("variables", "jobs"),
    [
        (MERGE_REQUEST, ["tests", "review"]),
        (FORK, ["tests", "manual"]),
        (FORK | {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"}, ["tests", "review"]),
        (PUSH, ["tests"]),
        (PUSH | {"CI_OPEN_MERGE_REQUESTS": "team/shop!7"}, []),
        (PUSH | {"CI_OPEN_MERGE_REQUESTS": "team/shop!7", "CI_COMMIT_REF_PROTECTED": "true"}, ["tests"]),
        (PUSH | {"CI_OPEN_MERGE_REQUESTS": "team/shop!7", "CI_PIPELINE_SOURCE": "schedule"}, ["tests"]),
        ({"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_TAG": "v1"}, ["tests"]),
        (PUSH | {"CI_PIPELINE_SOURCE": "web", "CI_COMMIT_BRANCH": "main", "REBUT_MR": "7"}, ["tests", "review"]),
    ],
)
def test_the_gitlab_recipe_keeps_a_job_without_rules_in_every_pipeline(variables, jobs):
    # Once the workflow has rules, a job without any runs in each pipeline that they let start.
    found = ["tests"] if matching(GITLAB["workflow"]["rules"], variables) else []
    if found and (rule := matching(GITLAB["rebut-review"]["rules"], variables)):
        found.append(rule.get("when", "review"))
    assert found == jobs


def test_a_fork_s_gitlab_pipeline_is_not_green_before_its_commit_is_said_to_have_passed(tmp_path):
    job = GITLAB["rebut-review"]
    rule = matching(job["rules"], FORK)
    env = rule["variables"] | {"CI_MERGE_REQUEST_IID": "7", "CI_COMMIT_SHA": "b" * 40}
    runs = [shell(gitlab_script(commit), tmp_path, env) for commit in ("", "a" * 40, "b" * 40)]
    assert [done.returncode for done in runs] == [1, 1, 0] and "rebut_mr=7" in runs[0].stdout
    assert rule["allow_failure"] is False and job["needs"] == []
    # A pipeline that starts by itself fails on an input with no default.
    assert GITLAB_HEADER["spec"]["inputs"]["rebut_mr"]["default"] == job["inputs"]["passed"]["default"] == ""


@pytest.mark.parametrize(("given", "named"), [({}, "GITLAB_TOKEN"), ({"GITLAB_TOKEN": TOKEN}, "MAIN_KEY")])
def test_a_variable_that_gitlab_withholds_is_named_with_the_cause(tmp_path, given, named):
    (program := tmp_path / "rebut").write_text("#!/bin/sh\nexit 3\n")
    program.chmod(0o755)
    env = GITLAB["rebut-review"]["variables"] | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": tmp_path}
    done = shell(gitlab_script(), tmp_path, env | given)
    assert done.returncode and re.findall(r"did not get (\w+)", done.stdout) == [named]
    assert "Protect variable" in done.stdout


@needs_tools
def test_actionlint_passes_the_action_and_its_workflows(repo):
    shutil.copy(ROOT / "action.yml", repo.root)
    for path in (ROOT / "integrations/github").glob("*.yml"):
        repo.write({f".github/workflows/{path.name}": path.read_text().replace("OWNER/rebut@COMMIT", "./")})
    # It does not look into an action's steps, so they are given to it as a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    repo.write({".github/workflows/steps.yml": yaml.safe_dump(steps)})
    done = subprocess.run([tool("actionlint"), "-verbose"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0 and "0 errors in 4 files" in done.stderr, done.stdout + done.stderr
