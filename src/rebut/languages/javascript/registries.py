"""Which registries the user and the trusted base name, and the credentials for them. No other setting is passed on."""

import json
import os
import posixpath
import re
from pathlib import Path

from rebut.languages.files import is_ignored
from rebut.languages.javascript.managers import NODE, read
from rebut.languages.javascript.manifest import from_yaml, table
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools

_NPM = re.compile(r"(@[^:]+:)?registry|//.+:\w+|_auth(Token)?|always-auth|ca(\[\]|file)?|strict-ssl|(https-|no)?proxy")
_BERRY = ["npmRegistryServer", "npmScopes", "npmRegistries", "npmAuthToken", "npmAuthIdent", "npmAlwaysAuth"]
_BERRY += ["unsafeHttpWhitelist", "httpProxy", "httpsProxy", "httpsCaFilePath", "enableStrictSsl"]
_BERRY_VARIABLES = re.compile(r"YARN_(NPM_\w+|UNSAFE_HTTP_WHITELIST|HTTPS?_PROXY)")


def npm_settings(side: Side, root: str) -> list[tuple[str, str]]:
    """A later one overrides an earlier one."""
    home, node = Path.home(), side.machine.program(NODE)
    named = {
        name.lower().removeprefix("npm_config_"): value
        for name, value in os.environ.items()
        if name.lower().startswith("npm_config_")
    }
    pnpm = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "pnpm")
    files = [Path("/etc/npmrc"), *([node.parent.parent / "etc/npmrc"] if node else ()), pnpm / "rc", pnpm / "auth.ini"]
    files += [Path(named.get("userconfig") or home / ".npmrc"), home / ".yarnrc"]
    own = [_of_project(side, root, name) for name in (".npmrc", ".yarnrc")]
    rows = re.findall(r'(?m)^ *"?([^\s="]+)"?(?: *= *| +)"?(.*?)"?[ \r]*$', "\n".join([*map(read, files), *own]))
    rows += [(name.replace("_", "-"), value) for name, value in named.items()]
    return [(key, _expanded(value)) for key, value in rows if _NPM.fullmatch(key)]


def settings(side: Side, root: str) -> Tools:
    rows = npm_settings(side, root)
    berry = from_yaml(read(Path.home() / ".yarnrc.yml")) | from_yaml(_of_project(side, root, ".yarnrc.yml"))
    berry = {key: value for key, value in berry.items() if key in _BERRY}
    certificates = [dict(rows).get("cafile"), table({"all": berry}, "all").get("httpsCaFilePath")]
    # Yarn 1 prefers its own default to the registry in .npmrc.
    classic = "".join(f"registry {json.dumps(value)}\n" for key, value in dict(rows).items() if key == "registry")
    return Tools(
        [Mount(file) for file in map(Path, filter(None, certificates)) if _is_certificate(file)],
        variables={name: value for name, value in os.environ.items() if _BERRY_VARIABLES.fullmatch(name)},
        files={
            "home/.npmrc": "".join(f"{key}={value}\n" for key, value in rows),
            "home/.yarnrc": classic,
            "home/.yarnrc.yml": _expanded(json.dumps(berry, default=str)),
        },
    )


def _of_project(side: Side, root: str, name: str) -> str:
    """The base's file, or the user's if the base has git ignore it. Any other is the change's, even if not frozen."""
    path = posixpath.join(root, name)
    is_own = is_ignored(side.trusted, path) and not any(path in tree.entries for tree in side.compared)
    own = side.machine.untracked(path) if is_own else None
    return side.trusted.text(path) or (read(own) if own else "")


def _expanded(text: str) -> str:
    return re.sub(r"\$\{(\w+)(?::?-([^}]*)|\?)?\}", lambda found: os.environ.get(found[1]) or found[2] or "", text)


def _is_certificate(file: Path) -> bool:
    return file.is_absolute() and file.is_file() and not file.is_relative_to("/etc/ssl/certs")
