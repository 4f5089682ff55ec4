"""The Action's step: get the records back, run `rebut review --pr`, and seal the records for the next run."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import httpx2

from rebut.config.forges import STORE_KEY
from rebut.core.errors import UserError
from rebut.core.text import one_line
from rebut.core.verdict import USAGE_EXIT_CODE
from rebut.git.copies import remove
from rebut.pulls import pictures
from rebut.pulls.pipeline import STATUS
from rebut.sandbox import namespaces
from rebut.sandbox.bubblewrap import Bubblewrap
from rebut.store.sealed import seal, unseal

TOKEN, FILE = "REBUT_FORGE_TOKEN", "store.sealed"
SHORTEST_KEY, LARGEST_STORE = 32, 1_000_000_000
TRUSTED_EVENTS = ("workflow_run", "pull_request_target", "issue_comment", "merge_group")
env = os.environ


def main() -> int:
    event = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
    number, queue = subject(event)
    url = f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/pull/{number}"
    trusted = is_trusted(env["GITHUB_EVENT_NAME"], event.get("pull_request", {}).get("head", {}).get("repo"))
    words = ["review", "--pr", url, *queue, *["--post"] * trusted, *arguments()]
    downloads = is_set("downloads")
    key = env.pop(STORE_KEY, "").strip() * trusted
    if key and len(key) < SHORTEST_KEY:
        raise UserError(f"`store-key` needs {SHORTEST_KEY} or more random characters; try `openssl rand -hex 32`.")

    head = event.get("pull_request", {}).get("head", {}).get("sha") or event.get("workflow_run", {}).get("head_sha")
    if trusted and head and "--advisory" not in words:
        set_pending(head, url)

    work = Path(tempfile.mkdtemp(dir=env["RUNNER_TEMP"]))
    home, name = work / "home", f"rebut-store-{number}"
    home.mkdir()
    if not key:
        why = "There is no store-key" if trusted else "A fork can change what this event runs"
        print(f"::warning::{why}, so earlier findings and waivers are not known to this run.")
    elif not any(unseal(data, home, key, url) for data in stores(name)):
        print("No records of an earlier run were found.")
    (home / "config.toml").write_text(settings(), encoding="utf-8")
    if "--run" in words and sys.platform == "linux":
        set_up_sandbox()
    run = f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{env['GITHUB_RUN_ID']}"
    env.update({pictures.FOLDER: str(work / "pictures"), pictures.ADDRESS: f"{run}#artifacts"})
    code = (downloads and rebut(home, "allow", "--downloads")) or rebut(home, *words)
    if downloads:
        # It is the input's to give in each run, so the records must not keep it.
        rebut(home, "revoke", "--downloads")
    (home / "config.toml").unlink()
    remove(home / "cache")
    if (work / "pictures").is_dir():
        set_outputs(pictures=work / "pictures", pictures_name=f"rebut-pictures-{number}")
    if key and not queue:
        (work / FILE).write_bytes(seal(home, key, url))
        set_outputs(name=name, store=work / FILE)
    return code


def set_outputs(**values: object) -> None:
    with Path(env["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.writelines(f"{name}={value}\n" for name, value in values.items())


def rebut(home: Path, *words: str) -> int:
    sys.stdout.flush()
    return subprocess.run([sys.executable, "-I", "-m", "rebut", *words], env=env | {"REBUT_HOME": str(home)}).returncode


def set_up_sandbox() -> None:
    """If this fails, the review is inconclusive and says why."""
    if not shutil.which("bwrap"):
        # A runner's lists are often too old to install from, and one source that fails to answer does no harm.
        as_root("apt-get", "update", "-qq")
        as_root("apt-get", "install", "-y", "-qq", "--no-install-recommends", "bubblewrap")
    if (program := shutil.which("bwrap")) and namespaces.APPARMOR_ERROR.search(str(Bubblewrap().obstacle())):
        as_root("apparmor_parser", "--replace", text=namespaces.apparmor_profile(program))


def as_root(*words: str, text: str = "") -> None:
    command = [*["sudo", "-n"] * bool(shutil.which("sudo")), *words]
    without_keys = {name: value for name, value in env.items() if name == "PATH" or name.lower().endswith("_proxy")}
    print(shlex.join(command), flush=True)
    if not shutil.which(command[0]) or subprocess.run(command, input=text, text=True, env=without_keys).returncode:
        print(f"::warning::`{shlex.join(command)}` failed, so the sandbox may not start.")


def subject(event: dict[str, Any]) -> tuple[int, list[str]]:
    if (group := event.get("merge_group")) and (found := re.search(r"/pr-(\d+)-[0-9a-f]+$", group["head_ref"])):
        return int(found[1]), ["--range", f"{group['base_sha']}..{group['head_sha']}"]
    if run := event.get("workflow_run"):
        # A fork can change this title, and gains nothing: anyone may ask for a review, and the forge says of what.
        if found := re.fullmatch(r"Pull request ([0-9]{1,10})", run["display_title"]):
            return int(found[1]), []
        raise UserError("The run that started this one names no pull request; give it the `run-name` of request.yml.")
    if "pull_request" in event:
        return event["pull_request"]["number"], []
    if "pull_request" in event.get("issue", {}):
        return event["issue"]["number"], []
    raise UserError(f"This event is about no pull request; use one of {', '.join(TRUSTED_EVENTS)}.")


def is_trusted(event: str, source: dict[str, Any] | None) -> bool:
    """Whether the project wrote the workflow. Under other events a fork's own version of it runs, with no secrets."""
    own = (source or {}).get("full_name") == env["GITHUB_REPOSITORY"]
    return event in TRUSTED_EVENTS or (event == "pull_request" and own)


def arguments() -> list[str]:
    try:
        words = shlex.split(env["INPUT_ARGUMENTS"])
    except ValueError as error:
        raise UserError(f"`arguments` cannot be split into words ({error}); correct it.") from None
    if "--no-sandbox" in words:
        raise UserError("This job holds keys, so a pull request's code runs only in the sandbox; drop --no-sandbox.")
    return words + ["--advisory"] * is_set("advisory")


def is_set(name: str) -> bool:
    if (value := env[f"INPUT_{name.upper()}"].lower()) not in ("true", "false"):
        raise UserError(f"`{name}` is true or false; correct it.")
    return value == "true"


def settings() -> str:
    given = env["INPUT_SETTINGS"]
    forge = {"kind": "github", "url": env["GITHUB_SERVER_URL"], "api_url": env["GITHUB_API_URL"]}
    forge |= {"token_env": TOKEN, "network": env["INPUT_NETWORK"]}
    rows = "".join(f"{name} = {json.dumps(value)}\n" for name, value in forge.items())
    unattended = "" if re.search(r"(?m)^\s*unattended\s*=", given) else "unattended = true\n"
    return f"{unattended}{given}\n[forges.actions]\n{rows}"


def set_pending(commit: str, url: str) -> None:
    """A status belongs to a commit. Its green may be from another target branch, and would outlast a run that fails."""
    status = {"state": "pending", "context": STATUS, "description": "The review has not ended.", "target_url": url}
    try:
        httpx2.post(f"{api_url()}/statuses/{commit}", json=status, headers=headers(), timeout=60).raise_for_status()
    except httpx2.HTTPError as error:
        # The review goes on, as its own status may still get through.
        print(f"::warning::The status could not be set to pending ({cause_of(error)}).")


def api_url() -> str:
    return f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}"


def headers() -> dict[str, str]:
    return {"Authorization": f"Bearer {env[TOKEN]}", "User-Agent": "rebut"}


def cause_of(error: httpx2.HTTPError) -> object:
    return error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else type(error).__name__


def stores(name: str) -> Iterator[bytes]:
    """The newest first. Any job can upload under this name, and a fork's could upload an old store with a true seal."""
    # The download is redirected to another host, and httpx2 leaves the token behind.
    with httpx2.Client(headers=headers(), follow_redirects=True, timeout=120) as client:

        def get(path: str, **params: str | int) -> httpx2.Response:
            return client.get(f"{api_url()}/actions/{path}", params=params).raise_for_status()

        @cache
        def trusted(run: int) -> bool:
            found = get(f"runs/{run}").json()
            return is_trusted(found["event"], found["head_repository"])

        try:
            pages = (get("artifacts", name=name, per_page=100, page=page).json()["artifacts"] for page in count(1))
            listed = [each for page in takewhile(bool, pages) for each in page if not each["expired"]]
            for each in sorted(listed, key=lambda each: each["created_at"], reverse=True):
                if each["size_in_bytes"] < LARGEST_STORE and trusted(each["workflow_run"]["id"]):
                    yield from unzipped(get(f"artifacts/{each['id']}/zip").content)
        except httpx2.HTTPError as error:
            # Going on without them would forget open findings.
            remedy = "check that the job has `actions: read`, and run it again"
            raise UserError(f"The records could not be fetched ({cause_of(error)}); {remedy}.") from None


def unzipped(data: bytes) -> list[bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(FILE) as file:
            return [file.read(LARGEST_STORE)]
    except (zipfile.BadZipFile, KeyError):
        return []


if __name__ == "__main__":
    try:
        sys.exit(main())
    except UserError as error:
        print(f"rebut: {one_line(str(error))}", file=sys.stderr)
        sys.exit(USAGE_EXIT_CODE)
