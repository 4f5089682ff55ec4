"""Why Linux does not let bubblewrap make its namespaces, and the commands that allow it."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from rebut.messages import Message

ROOT = Path("/")
# Ubuntu's rule grants the namespace but no rights in it, so the first step that needs one fails.
APPARMOR_ERROR = re.compile(r"setting up [ug]id map|RTM_NEW(ADDR|LINK)|namespace failed: Permission denied")
_REFUSED = re.compile(r"No permissions? to creat|Operation not permitted|Permission denied")
_PROFILE_FILE = "/etc/apparmor.d/bwrap"
_DOCKER = "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
_PODMAN = "--security-opt seccomp=unconfined --security-opt label=disable --security-opt unmask=ALL"


def remedy(program: str, error: str) -> Message:
    """`error` is what bubblewrap printed. Its own guess at the cause is always Debian's switch."""
    if "execvp prlimit" in error:
        return Message("namespaces.no-prlimit")
    if _read("proc/sys/user/max_user_namespaces") == "0":
        return Message("namespaces.none-allowed", command=_set("user.max_user_namespaces", 15000))
    if "ENOSPC" in error or "No space left" in error:
        return Message("namespaces.used-up")
    if _read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1" and APPARMOR_ERROR.search(error):
        write = f"echo {shlex.quote(apparmor_profile(program))} | sudo tee {_PROFILE_FILE}"
        return Message("namespaces.apparmor", command=f"{write} && sudo apparmor_parser -r {_PROFILE_FILE}")
    if _read("proc/sys/kernel/unprivileged_userns_clone") == "0" and _REFUSED.search(error):
        return Message("namespaces.switched-off", command=_set("kernel.unprivileged_userns_clone", 1))
    if (ROOT / "run/.containerenv").exists() and _REFUSED.search(error):
        return Message("namespaces.container", command=f"podman run {_PODMAN}")
    is_filtered = re.search(r"(?m)^Seccomp:\s*2", _read("proc/self/status"))
    if (is_filtered or (ROOT / ".dockerenv").exists()) and _REFUSED.search(error):
        return Message("namespaces.container", command=f"docker run {_DOCKER}")
    return Message("sandbox.allow-namespaces")


def apparmor_profile(program: str) -> str:
    """It lifts the rule for this one program, and confines nothing."""
    return f'abi <abi/4.0>, profile bwrap "{Path(program).resolve()}" flags=(unconfined) {{ userns, }}'


def _set(name: str, value: int) -> str:
    """Now, and after each restart."""
    file = "/etc/sysctl.d/99-user-namespaces.conf"
    return f"echo {name}={value} | sudo tee -a {file} && sudo sysctl -p {file}"


def _read(path: str) -> str:
    with suppress(OSError):
        return (ROOT / path).read_text(errors="replace").strip()
    return ""
